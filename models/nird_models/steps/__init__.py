"""The steps that a recipe can name: one module each, found by its name."""

import importlib
import inspect
import pkgutil

from nird_models.step import Step


def step_kinds() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def step_class(kind: object) -> type[Step]:
    # The name comes from a file, so only modules in this folder may be imported for it.
    if kind not in step_kinds():
        raise ValueError(f"unknown step {kind!r}; this version has {', '.join(step_kinds())}")
    module = importlib.import_module(f"{__name__}.{kind}")
    (found,) = (
        member
        for _, member in inspect.getmembers(module, inspect.isclass)
        if issubclass(member, Step) and member.__module__ == module.__name__
    )
    return found
