"""The models that the daemon serves."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from threading import Lock

from nird.clock import show
from nird.config import NAME_PATTERN, NAME_RULE
from nird.errors import NirdError, NotFound, Unavailable
from nird.schemas import ModelInfo
from nird.storage import models as stored
from nird.storage.database import Database
from nird_models import Model, ModelError, load_model

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServedModel:
    row: stored.ModelRow
    model: Model

    def describe(self) -> ModelInfo:
        return ModelInfo(
            name=self.row.name,
            version=self.row.version,
            time=show(self.row.time_us),
            sha256=self.row.sha256,
            summary=self.model.summary(),
        )


class Models:
    """A scan holds the version that it started with, so a swap never disturbs one."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._swapping = Lock()
        self._current: dict[str, ServedModel] = {}
        self._unusable: dict[str, str] = {}
        with database.read() as connection:
            for row in stored.current_versions(connection):
                try:
                    model = load_model(stored.read_file(connection, row.id))
                    self._current[row.name] = ServedModel(row, model)
                except ModelError as error:
                    self._unusable[row.name] = f"The stored model {row.name} is unusable. {error}"
                    logger.error("%s", self._unusable[row.name])

    def get(self, name: str) -> ServedModel:
        if served := self._current.get(name):
            return served
        if name in self._unusable:
            raise Unavailable(self._unusable[name], "model_unusable")
        raise NotFound(
            f"There is no model named {name!r} (there are: {', '.join(self._current) or 'none'}). "
            "Add it with `nird upload` or PUT /v1/models/{name}."
        )

    def all(self) -> list[ServedModel]:
        return [served for _, served in sorted(self._current.items())]

    def file(self, name: str) -> bytes:
        with self._database.read() as connection:
            return stored.read_file(connection, self.get(name).row.id)

    def put(self, name: str, file: bytes, check: Callable[[str, Model], None]) -> ServedModel:
        if not re.fullmatch(NAME_PATTERN, name):
            raise NirdError(f"{name!r} cannot name a model: {NAME_RULE}.")
        model = load_model(file)
        check(name, model)
        with self._swapping:
            written = self._database.writer.submit(lambda c: stored.add_version(c, name, file))
            served = ServedModel(written.result(), model)
            self._current = self._current | {name: served}
        return served
