"""What an import found, in words."""

from collections.abc import Iterator

from nird_models.imported.target import ImportedTarget
from nird_models.model import Model


def import_lines(model: Model) -> Iterator[str]:
    yield from model.provenance.notes
    low_nm, high_nm = model.span_nm
    points = model.wavelength_nm.size
    yield f"It takes {model.quantity} at {points} points, {low_nm:g}-{high_nm:g} nm."
    if model.raw_check is None:
        yield (
            "It cannot tell a wrong sample from a right one, so every result is a warning, flagged "
            "no_outlier_check. Give --table with the training spectra to add the checks."
        )
    for target in model.targets:
        if isinstance(target, ImportedTarget):
            yield from (f"{target.name}: {line}" for line in _target_lines(target))


def _target_lines(target: ImportedTarget) -> Iterator[str]:
    figures = target.figures
    table, test = figures["table"], figures["test"]
    if domain := target.domain:
        basis = "laboratory values" if table else "predictions, since it has no values of this"
        span = f"{domain.lowest_value:.4g} to {domain.highest_value:.4g}"
        yield f"range {span}, from the table's {basis}."
    if table:
        yield f"RMSE {table['rmse']:.4g} and bias {table['bias']:.4g} on the table's training rows."
        if (table["r_squared"] or 0) <= 0:
            yield (
                "WARNING: that is no better than guessing their mean. Check the quantity, the "
                "order of wavelengths and targets, and any pretreatment left out of the model."
            )
    yield {
        None: "no interval. Give --error with the RMSEP to add one.",
        "given": "the interval rests on the error that you gave.",
        "table": "the interval rests on that error, and is too narrow if the model was fitted on "
        "those rows. Results are flagged interval_unvalidated until --error gives a larger RMSEP.",
    }[figures["error_source"]]
    if test:
        found = [f"{test['spectra']} test rows", f"{test['invalid']} withheld"]
        if test["rmse"] is not None:
            found.append(f"RMSEP {test['rmse']:.4g}")
        if target.half_width is not None:
            found.append(f"{test['inside_interval']} inside the interval")
        yield f"{', '.join(found)}."
