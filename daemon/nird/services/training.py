"""Models and files of spectra: training on a table, and predicting files."""

import csv
import io
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from nird.errors import NirdError
from nird_drivers.formats import SpectraTable, read_spectra
from nird_drivers.formats.cells import spreadsheet_safe
from nird_models import Model, Prediction, SpectrumError, load_model, save_model


def train_table(
    path: Path,
    targets: Sequence[str],
    out: Path,
    *,
    recipe: str,
    units: Sequence[str],
    quantity: str | None,
    instrument: str | None,
    seed: int,
    jobs: int,
    tell: Callable[[str], None],
) -> Model:
    """Train on a table and save the model. Each of `units` is `UNIT` or `TARGET=UNIT`."""
    # Predicting must start quickly, and has no use for what training imports.
    from nird_models.training import train

    _require_writable(out, inputs=(path, Path(recipe)))
    table = read_spectra(path)
    labels = {name: table.labels(name) for name in targets}
    quantity = _quantity_of(table, path, quantity)
    if quantity is None:
        tell(f"{path} names no quantity: assuming absorbance. Use --quantity if that is wrong.")
    model = train(
        table.wavelength_nm,
        table.spectra,
        labels,
        sample_ids=table.sample_ids,
        is_test=table.is_test,
        quantity=quantity or "absorbance",
        recipe=recipe,
        units=_units_by_target(units, targets),
        instrument=instrument,
        seed=seed,
        jobs=jobs,
    )
    save_model(model, out)
    return model


def predict_files(model_path: Path, paths: Sequence[Path], quantity: str | None) -> str:
    """CSV for all the files, or an error: never a part that could pass for the whole."""
    model = load_model(model_path)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_header(model))
    for path in paths:
        table = read_spectra(path)
        given = _quantity_of(table, path, quantity)
        try:
            predictions = model.predict(table.wavelength_nm, table.spectra, given)
        except SpectrumError as error:
            raise SpectrumError(f"{path}: {error}") from error
        writer.writerows(map(_row, table.sample_ids, predictions))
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


def _row(sample_id: str, prediction: Prediction) -> list[str | float | None]:
    cells: list[str | float | None] = [spreadsheet_safe(sample_id)]
    for result in prediction.results:
        value = spreadsheet_safe(result.value) if isinstance(result.value, str) else result.value
        cells += value, result.low, result.high
    return [*cells, prediction.status, ";".join(prediction.flags)]


def _quantity_of(table: SpectraTable, path: Path, stated: str | None) -> str | None:
    if stated and table.quantity and stated != table.quantity:
        raise NirdError(
            f"{path} says that it holds {table.quantity}, but --quantity says {stated}. "
            "Leave out --quantity, or correct the file."
        )
    return stated or table.quantity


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
