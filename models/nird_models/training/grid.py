"""Writing out a recipe's tables of settings as unfitted steps."""

from itertools import product
from math import floor, prod
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field

from nird_models.codec import decode
from nird_models.steps import step_class

MAX_GRID = 10_000
MAX_COUNT = 1_000_000  # of any setting that is a whole number


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class _Range(Section):
    start: int | float = Field(alias="from")
    to: int | float
    by: int | float = Field(1, gt=0)


def expand(table: dict[str, Any], role: type) -> list[Any]:
    """One step for each combination of a table's settings."""
    settings = dict(table)
    found = step_class(settings.pop("step", None))
    if not issubclass(found, role):
        raise ValueError(f"the step {found.kind()} is not a {role.__name__.lower()}")
    known, hints = found().get_params(), get_type_hints(found)
    grids = []
    for name, grid in settings.items():
        if name not in known:
            choices = ", ".join(known) or "none"
            raise ValueError(f"the step {found.kind()} has no setting {name!r} (it has: {choices})")
        place = f"{found.kind()}.{name}"
        grids.append([decode(hints[name], value, place, {}) for value in _values(grid)])
    steps = [found(**dict(zip(settings, values, strict=True))) for values in combinations(grids)]
    for step in steps:
        try:
            step.check_settings()
            for name, value in step.get_params().items():
                if isinstance(value, int) and value > MAX_COUNT:
                    raise ValueError(f"{name} must be at most {MAX_COUNT:,}")
        except ValueError as error:
            raise ValueError(f"in the step {found.kind()}, {error}") from error
    return steps


def _values(grid: Any) -> list[Any]:
    if isinstance(grid, dict):
        span = _Range.model_validate(grid)
        count = floor(min((span.to - span.start) / span.by + 1e-9, MAX_GRID)) + 1
        return [round(span.start + index * span.by, 12) for index in range(count)]
    return grid if isinstance(grid, list) else [grid]


def combinations(grids: list[list[Any]]) -> list[tuple[Any, ...]]:
    if not 0 < prod(map(len, grids)) <= MAX_GRID:
        raise ValueError(f"a grid must have from 1 to {MAX_GRID} points")
    return list(product(*grids))
