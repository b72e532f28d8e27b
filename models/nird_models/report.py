"""A model's figures as plain text."""

from collections.abc import Iterator
from typing import Any

from nird_models.model import Model


def report_lines(model: Model) -> Iterator[str]:
    summary = model.summary()
    low_nm, high_nm = model.span_nm
    yield (
        f"Recipe {summary['recipe']} on {model.quantity}, {low_nm:g}-{high_nm:g} nm, "
        f"{summary['points']} points. Bias is prediction minus laboratory."
    )
    for target in summary["targets"]:
        yield target["name"] + (f" ({target['unit']})" if target["unit"] else "")
        yield from (f"  {label:<14}{text}" for label, text in _target_rows(target))
    yield from (f"Note: {note}" for note in summary["notes"])


def _target_rows(target: dict[str, Any]) -> Iterator[tuple[str, str]]:
    figures, limits = target["figures"], target["limits"]
    yield "steps", ", ".join(map(_step_text, target["steps"]))
    yield "trained on", f"{figures['samples']} samples, {figures['spectra']} spectra"
    yield "range", f"{limits['lowest_value']:g} to {limits['highest_value']:g}"
    yield "stated error", f"{figures['stated_error']:.4g} (95 %: +/- {target['half_width']:.4g})"
    yield "nested CV", _agreement_text("RMSECV", figures["cross_validation"])
    if test := figures["test"]:
        yield "test", _agreement_text("RMSEP", test)
        outcomes = (
            f"{test['spectra']}: {test['inside_interval']} inside their interval, "
            f"{test['warning']} with a warning, {test['invalid']} withheld"
        )
        yield "test spectra", outcomes


def _step_text(step: dict[str, Any]) -> str:
    settings = ", ".join(f"{name}={value}" for name, value in step.items() if name != "step")
    return f"{step['step']}({settings})" if settings else str(step["step"])


def _agreement_text(error_name: str, figures: dict[str, float | None]) -> str:
    labels = {"rmse": error_name, "bias": "bias", "sep": "SEP", "slope": "slope", "rpd": "RPD"}
    known = (
        f"{label} {figures[key]:.4g}" for key, label in labels.items() if figures[key] is not None
    )
    return ", ".join(known) or "no value was given"
