"""Models and files of spectra: training on a table, and predicting files."""

import csv
import io
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nird.errors import NirdError
from nird.services.conversion import Tell, read_files
from nird_drivers.formats import ReadOptions, SpectraTable, workbook
from nird_drivers.formats.cells import spreadsheet_safe
from nird_drivers.formats.combine import list_files, stack
from nird_drivers.formats.lab_values import join_lab_values
from nird_drivers.formats.records import read_file
from nird_models import Model, Prediction, SpectrumError, load_model, save_model


def train_files(
    paths: Sequence[Path],
    targets: Sequence[str],
    out: Path,
    *,
    recipe: str,
    units: Sequence[str],
    labels_path: Path | None,
    options: ReadOptions,
    instrument: str | None,
    seed: int,
    jobs: int,
    tell: Tell,
) -> Model:
    """Train on files of spectra and save the model. Each of `units` is `UNIT` or `TARGET=UNIT`."""
    # Predicting must start quickly, and has no use for what training imports.
    from nird_models.training import train

    others = [Path(recipe), *filter(None, [labels_path])]
    _require_writable(out, inputs=[*list_files(paths), *others])
    table = _training_table(paths, targets, labels_path, options, tell, others)
    labels = {name: table.labels(name) for name in targets}
    if table.quantity is None:
        tell(
            f"{table.origin.name} names no quantity: assuming absorbance. "
            "Use --quantity if that is wrong."
        )
    model = train(
        table.wavelength_nm,
        table.spectra,
        labels,
        sample_ids=table.sample_ids,
        is_test=table.is_test,
        quantity=table.quantity or "absorbance",
        recipe=recipe,
        units=_units_by_target(units, targets),
        instrument=instrument,
        seed=seed,
        jobs=jobs,
    )
    save_model(model, out)
    return model


def _training_table(
    paths: Sequence[Path],
    targets: Sequence[str],
    labels_path: Path | None,
    options: ReadOptions,
    tell: Tell,
    leave_out: Sequence[Path],
) -> SpectraTable:
    files = list(read_files(paths, options, tell, leave_out))
    name = str(paths[0]) if len(paths) == 1 else f"The set of {len(files)} files"
    table = stack([block for _, blocks in files for block in blocks], name)
    if labels_path is not None:
        return join_lab_values(table, labels_path, targets, tell)
    absent, path = [target for target in targets if table.column(target) is None], files[0][0]
    if absent and len(files) == 1 and workbook.recognises(path, read_file(path)):
        return join_lab_values(table, path, absent, tell)  # from its other sheets
    return table


def predict_files(model_path: Path, paths: Sequence[Path], options: ReadOptions, tell: Tell) -> str:
    """CSV for all the files, or an error: never a part that could pass for the whole."""
    model = load_model(model_path)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_header(model))
    for path, blocks in read_files(paths, replace(options, keep_alarms=True), tell, [model_path]):
        table = stack(blocks, str(path))
        try:
            predictions = model.predict(table.wavelength_nm, table.spectra, table.quantity)
        except SpectrumError as error:
            raise SpectrumError(f"{path}: {error}") from error
        writer.writerows(map(_row, table.sample_ids, predictions, table.alarms))
    return text.getvalue()


def _header(model: Model) -> list[str]:
    names = [target.name + end for target in model.targets for end in ("", "_low", "_high")]
    header = ["sample_id", *map(spreadsheet_safe, names), "status", "flags"]
    name, uses = Counter(header).most_common(1)[0]
    if uses > 1:
        raise NirdError(
            f"The output would have two columns named {name}. Rename that target and train again."
        )
    return header


def _row(sample_id: str, prediction: Prediction, alarm: str) -> list[str | float | None]:
    cells: list[str | float | None] = [spreadsheet_safe(sample_id)]
    if alarm:
        flags = spreadsheet_safe(";".join([alarm, *prediction.flags]))
        return [*cells, *[None] * 3 * len(prediction.results), "invalid", flags]
    for result in prediction.results:
        value = spreadsheet_safe(result.value) if isinstance(result.value, str) else result.value
        cells += value, result.low, result.high
    return [*cells, prediction.status, ";".join(prediction.flags)]


def _units_by_target(units: Sequence[str], targets: Sequence[str]) -> dict[str, str]:
    common = [unit for unit in units if "=" not in unit]
    if len(common) > 1:
        raise NirdError("Several units name no target. Write each as --unit TARGET=UNIT.")
    named = dict(unit.rsplit("=", 1) for unit in units if "=" in unit)
    return {target: unit for target in targets for unit in common} | named


def _require_writable(out: Path, inputs: Sequence[Path]) -> None:
    """Find out before a long search, not after it."""
    if out.exists():
        if not out.is_file():
            raise NirdError(f"{out} is not a file. Give --out a file name, such as flour.nird.")
        if any(path.exists() and out.samefile(path) for path in inputs):
            raise NirdError(f"The model would overwrite its input {out}. Give --out another name.")
    try:
        tempfile.TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise NirdError(
            f"Cannot write {out}: {error.strerror}. Give --out a path in a writable folder."
        ) from error
