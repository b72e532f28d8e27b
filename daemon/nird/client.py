"""A client of the daemon's HTTP API."""

from typing import Any, Self
from urllib.parse import quote

import httpx

from nird.errors import NirdError, Unavailable


class Client:
    def __init__(self, url: str) -> None:
        self._url = url.rstrip("/")
        # A scan may wait minutes for a repack. Results must not pass through a proxy by accident.
        self._http = httpx.Client(timeout=httpx.Timeout(None, connect=5), trust_env=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def take_reference(
        self, kind: str, instrument: str | None = None, *, accept_change: bool = False
    ) -> dict[str, Any]:
        path = f"{self._instrument_path(instrument)}/references/{kind}"
        return self._call("POST", path, json={"accept_change": accept_change})

    def scan(
        self, sample_id: str | None = None, model: str | None = None, instrument: str | None = None
    ) -> dict[str, Any]:
        path = f"{self._instrument_path(instrument)}/scans"
        return self._call("POST", path, json={"sample_id": sample_id, "model": model})

    def put_model(self, name: str, file: bytes) -> dict[str, Any]:
        return self._call("PUT", f"/v1/models/{quote(name, safe='')}", content=file)

    def _instrument_path(self, name: str | None) -> str:
        if name is None:
            names = [each["name"] for each in self._call("GET", "/v1/instruments")["items"]]
            if len(names) != 1:
                listed = ", ".join(names) or "none"
                raise NirdError(f"Say which instrument to use. The daemon has: {listed}.")
            name = names[0]
        return f"/v1/instruments/{quote(name, safe='')}"

    def _call(self, method: str, path: str, **request: Any) -> dict[str, Any]:
        try:
            reply = self._http.request(method, self._url + path, **request)
            body: dict[str, Any] = reply.json()
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise Unavailable(
                f"No nird daemon answers at {self._url} ({error}). "
                "Start it with `nird serve`, or give its address as http://HOST:PORT."
            ) from error
        if reply.is_error:
            raise NirdError(body.get("detail", reply.text), body.get("code"))
        return body
