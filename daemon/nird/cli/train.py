"""`nird train`."""

from pathlib import Path
from typing import Annotated

import typer

from nird.cli.convert import Block, CorrectJoins, Files, Quantity, XUnit, tell


def train(
    files: Files,
    target: Annotated[list[str], typer.Option(help="The column to predict. May repeat.")],
    out: Annotated[Path, typer.Option(help="The model file to write, such as flour.nird.")],
    recipe: Annotated[str, typer.Option(help="A built-in recipe, or a TOML file.")] = "pls",
    unit: Annotated[
        list[str] | None, typer.Option(help="UNIT for all targets, or TARGET=UNIT. May repeat.")
    ] = None,
    labels: Annotated[
        Path | None,
        typer.Option(help="A CSV or Excel table of laboratory values, joined by sample id."),
    ] = None,
    block: Block = None,
    x_unit: XUnit = None,
    quantity: Quantity = None,
    correct_joins: CorrectJoins = False,
    instrument: Annotated[
        str | None, typer.Option(help="The instrument that measured the spectra.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Decides the folds.")] = 0,
    jobs: Annotated[int, typer.Option(min=1, help="Cores to use. The model is the same.")] = 1,
) -> None:
    """Build a model from spectra and their laboratory values."""
    from nird.services.training import train_files
    from nird_drivers.formats import ReadOptions
    from nird_models.report import report_lines

    model = train_files(
        files,
        target,
        out,
        recipe=recipe,
        units=unit or [],
        labels_path=labels,
        options=ReadOptions(block, x_unit, quantity, correct_joins),
        instrument=instrument,
        seed=seed,
        jobs=jobs,
        tell=tell,
    )
    tell("\n".join([*report_lines(model), f"Saved {out}"]))
