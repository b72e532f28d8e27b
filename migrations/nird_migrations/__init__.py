"""Alembic revisions of the nird database."""
