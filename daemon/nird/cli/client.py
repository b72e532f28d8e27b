"""Commands that talk to a running daemon."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

Url = Annotated[str, typer.Option(envvar="NIRD_URL", help="The daemon's address.")]
Instrument = Annotated[str | None, typer.Option(help="Needed when the daemon has several.")]
DEFAULT_URL = "http://127.0.0.1:8700"


class Kind(StrEnum):
    dark = "dark"
    white = "white"


def reference(
    kind: Kind,
    instrument: Instrument = None,
    accept_change: Annotated[
        bool,
        typer.Option("--accept-change", help="Accept one that is far from the last good one."),
    ] = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Take a dark or white reference."""
    from nird.client import Client

    with Client(url) as client:
        taken = client.take_reference(kind, instrument, accept_change=accept_change)
    typer.echo(f"Took the {kind} reference at {taken['integration_ms']:g} ms.", err=True)


def scan(
    sample_id: Annotated[str | None, typer.Argument(help="The sample's name.")] = None,
    model: Annotated[str | None, typer.Option(help="By default, the instrument's.")] = None,
    instrument: Instrument = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole scan.")] = False,
    url: Url = DEFAULT_URL,
) -> None:
    """Measure a sample, store the result and print it."""
    from nird.client import Client

    with Client(url) as client:
        taken = client.scan(sample_id, model, instrument)
    typer.echo(json.dumps(taken, indent=2) if as_json else describe_scan(taken))


def upload(
    model: Annotated[Path, typer.Argument(help="A .nird file.")],
    name: Annotated[str | None, typer.Option(help="By default, the file's name.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Give the daemon a model, or a new version of one."""
    from nird.client import Client

    with Client(url) as client:
        stored = client.put_model(name or model.stem, model.read_bytes())
    typer.echo(f"Model {stored['name']} is now at version {stored['version']}.", err=True)


def describe_scan(scan: dict[str, Any]) -> str:
    """One line for a person to read."""
    sample = f" {json.dumps(scan['sample_id'], ensure_ascii=False)}" if scan["sample_id"] else ""
    origin = " (simulated)" if scan["simulated"] else ""
    flags = f" [{', '.join(scan['flags'])}]" if scan["flags"] else ""
    results = ", ".join(map(_describe_result, scan["results"])) or "no model applied"
    return f"scan {scan['id']}{sample}{origin} {scan['status']}{flags}: {results}"


def _describe_result(result: dict[str, Any]) -> str:
    name, value = result["name"], result["value"]
    if not isinstance(value, float):
        return f"{name} {value or 'withheld'}"
    unit = f" {result['unit']}" if result["unit"] else ""
    interval = "" if result["low"] is None else f" ({result['low']:.4g} to {result['high']:.4g})"
    return f"{name} {value:.4g}{unit}{interval}"
