"""The models that the driver knows."""

from typing import NamedTuple

_VENDOR = 0x2457


class Model(NamedTuple):
    name: str
    integration_step_us: int
    needs_cseabreeze: bool = False


MODELS = {
    (_VENDOR, 0x1026): Model("NIRQuest512", 1000),
    (_VENDOR, 0x1028): Model("NIRQuest256", 1000),
    (_VENDOR, 0x104B): Model("Flame-NIR", 1, needs_cseabreeze=True),
}


def find_model(library_name: str) -> Model | None:
    """The two backends spell the names differently."""
    by_name = {model.name.replace("-", "").lower(): model for model in MODELS.values()}
    return by_name.get(library_name.lower())
