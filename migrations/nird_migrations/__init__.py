"""Alembic revisions of the nird database."""

from pathlib import Path

from sqlalchemy import Connection

# Listed here so that a database that is up to date opens without importing Alembic.
REVISIONS = ("0001",)


def upgrade(connection: Connection) -> None:
    """Bring the schema up to date, inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")
