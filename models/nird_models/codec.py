"""Dataclasses to JSON values and arrays, and back, checked against their type hints."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from math import isfinite
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np

from nird_models.arrays import Floats, Indices
from nird_models.axis import MAX_POINTS
from nird_models.step import Step
from nird_models.steps import step_class


def encode(value: Any, path: str, arrays: dict[str, Floats]) -> Any:
    """The JSON form of `value`. Each array goes into `arrays`, and its name stands for it."""
    if isinstance(value, np.ndarray):
        arrays[f"{path}.npy"] = value
        return f"{path}.npy"
    if isinstance(value, tuple):
        return [encode(item, f"{path}/{index}", arrays) for index, item in enumerate(value)]
    if is_dataclass(value):
        kind = {"step": value.kind()} if isinstance(value, Step) else {}
        return kind | {
            each.name: encode(getattr(value, each.name), f"{path}/{each.name}", arrays)
            for each in fields(value)
        }
    return value


def decode(hint: Any, value: Any, path: str, arrays: Mapping[str, Floats]) -> Any:
    """Build a `hint` from JSON, or raise ValueError naming the place that does not fit."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is UnionType:
        if value is None and type(None) in arguments:
            return None
        return decode(_member(arguments, value), value, path, arrays)
    if hint in (Floats, Indices):
        kind = "f" if hint == Floats else "i"
        if value == f"{path}.npy" and value in arrays and arrays[value].dtype.kind == kind:
            return arrays[value]
    elif origin is tuple:
        if isinstance(value, list):
            return tuple(
                decode(arguments[0], item, f"{path}/{index}", arrays)
                for index, item in enumerate(value)
            )
    elif origin is Literal:
        if value in arguments:
            return value
    elif isinstance(hint, type) and is_dataclass(hint):
        if isinstance(value, dict):
            build = _decode_step if issubclass(hint, Step) else _decode_record
            return build(hint, value, path, arrays)
    elif hint is float:
        if type(value) in (int, float) and isfinite(value):
            return float(value)
    elif type(value) is (origin or hint):
        return value
    raise ValueError(f"{path} cannot be {value!r:.60}")


def _member(union: tuple[Any, ...], value: Any) -> Any:
    """The type that a value claims: its own, or the record whose `kind` it names."""
    if isinstance(value, dict):
        return next((m for m in union if getattr(m, "kind", None) == value.get("kind")), union[0])
    return type(value) if type(value) in union else union[0]


def _decode_step(
    role: type[Any], value: dict[str, Any], path: str, arrays: Mapping[str, Floats]
) -> Any:
    content = dict(value)
    found = step_class(content.pop("step", None))
    if not issubclass(found, role):
        raise ValueError(f"{path} cannot be a {found.kind()} step")
    step = _decode_record(found, content, path, arrays)
    if not 0 < step.n_features_in_ <= MAX_POINTS:
        raise ValueError(f"{path} cannot have {step.n_features_in_} inputs")
    step.check_settings()
    step.prepare()
    return step


def _decode_record(
    record: type[Any], value: dict[str, Any], path: str, arrays: Mapping[str, Floats]
) -> Any:
    hints = get_type_hints(record)
    if odd := value.keys() ^ {each.name for each in fields(record)}:
        raise ValueError(f"{path} has missing or unknown entries: {', '.join(sorted(odd)):.200}")
    decoded = {name: decode(hints[name], value[name], f"{path}/{name}", arrays) for name in value}
    built = record(**{each.name: decoded.pop(each.name) for each in fields(record) if each.init})
    for name, learned in decoded.items():
        setattr(built, name, learned)
    return built
