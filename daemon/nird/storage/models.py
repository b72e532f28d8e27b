"""Stored model files, and which version of each is current."""

import hashlib
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from nird.clock import now_us
from nird.storage.events import add_event
from nird.storage.rows import add_row
from nird.storage.tables import model_activations, model_versions


@dataclass(frozen=True)
class ModelRow:
    id: int
    name: str
    version: int
    time_us: int
    sha256: str


_ROW = [model_versions.c[name] for name in ModelRow.__annotations__]


def add_version(connection: Connection, name: str, file: bytes) -> ModelRow:
    """Store the file as the next version, and make it current."""
    highest = select(func.max(model_versions.c.version)).where(model_versions.c.name == name)
    version = (connection.scalar(highest) or 0) + 1
    time_us, sha256 = now_us(), hashlib.sha256(file).hexdigest()
    row_id = add_row(
        connection,
        model_versions,
        name=name,
        version=version,
        time_us=time_us,
        sha256=sha256,
        file=file,
    )
    add_row(connection, model_activations, model_version_id=row_id, time_us=time_us)
    add_event(connection, "model", {"name": name, "version": version})
    return ModelRow(row_id, name, version, time_us, sha256)


def current_versions(connection: Connection) -> list[ModelRow]:
    query = select(*_ROW).join(model_activations).order_by(model_activations.c.id)
    return list({row.name: ModelRow(*row) for row in connection.execute(query)}.values())


def read_file(connection: Connection, row_id: int) -> bytes:
    query = select(model_versions.c.file).where(model_versions.c.id == row_id)
    file: bytes = connection.execute(query).scalar_one()
    return file
