"""Reading a recipe: which steps to try, and how to validate them."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from itertools import product
from math import floor, prod
from pathlib import Path
from typing import Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from nird_models.codec import decode
from nird_models.errors import TrainingError
from nird_models.step import Regressor, Transformer
from nird_models.steps import step_class

MAX_GRID = 10_000
_BUILT_IN = files("nird_models") / "recipes"


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class Validation(_Section):
    folds: int = Field(10, ge=3, le=30)
    parsimony: float = Field(0.5, ge=0)


class Checks(_Section):
    limits: Literal["training", "classic"] = "training"


class _Range(_Section):
    start: int | float = Field(alias="from")
    to: int | float
    by: int | float = Field(1, gt=0)


class _RecipeFile(_Section):
    range_nm: tuple[float, float] | None = None
    pretreatments: list[list[dict[str, Any]]] = Field([[]], min_length=1)
    model: dict[str, Any]
    validation: Validation = Validation()
    checks: Checks = Checks()


@dataclass(frozen=True)
class Recipe:
    """A recipe with its grids written out as unfitted steps."""

    name: str
    text: str
    range_nm: tuple[float, float] | None
    pretreatments: list[tuple[Transformer, ...]]
    regressors: list[Regressor]
    validation: Validation
    checks: Checks


def recipe_names() -> list[str]:
    names = (entry.name for entry in _BUILT_IN.iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def load_recipe(source: str | Path) -> Recipe:
    """A built-in recipe by its name, or else a TOML file."""
    if source in recipe_names():
        content = (_BUILT_IN / f"{source}.toml").read_bytes()
    elif Path(source).is_file():
        content = Path(source).read_bytes()
    else:
        raise TrainingError(
            f"There is no recipe {str(source)!r}. "
            f"Give the path of a TOML file, or one of: {', '.join(recipe_names())}."
        )
    try:
        return _parse(Path(source).stem, content.decode("utf-8-sig"))
    except ValidationError as error:
        fault = "; ".join(
            f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()
        )
    except ValueError as error:
        fault = str(error)
    raise TrainingError(f"The recipe {source} cannot be used: {fault}. Correct it and train again.")


def _parse(name: str, text: str) -> Recipe:
    file = _RecipeFile.model_validate(tomllib.loads(text))
    pretreatments = [
        chain
        for tables in file.pretreatments
        for chain in _combinations([_expand(table, Transformer) for table in tables])
    ]
    regressors: list[Regressor] = _expand(file.model, Regressor)
    return Recipe(
        name, text, file.range_nm, pretreatments, regressors, file.validation, file.checks
    )


def _expand(table: dict[str, Any], role: type) -> list[Any]:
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
    steps = [found(**dict(zip(settings, values, strict=True))) for values in _combinations(grids)]
    for step in steps:
        try:
            step.check_settings()
        except ValueError as error:
            raise ValueError(f"in the step {found.kind()}, {error}") from error
    return steps


def _values(grid: Any) -> list[Any]:
    if isinstance(grid, dict):
        span = _Range.model_validate(grid)
        count = floor(min((span.to - span.start) / span.by + 1e-9, MAX_GRID)) + 1
        return [round(span.start + index * span.by, 12) for index in range(count)]
    return grid if isinstance(grid, list) else [grid]


def _combinations(grids: list[list[Any]]) -> list[tuple[Any, ...]]:
    if not 0 < prod(map(len, grids)) <= MAX_GRID:
        raise ValueError(f"a grid must have from 1 to {MAX_GRID} points")
    return list(product(*grids))
