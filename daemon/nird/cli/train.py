"""`nird train`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def train(
    table: Annotated[Path, typer.Argument(help="Spectra with their laboratory values.")],
    target: Annotated[list[str], typer.Option(help="The column to predict. May repeat.")],
    out: Annotated[Path, typer.Option(help="The model file to write, such as flour.nird.")],
    recipe: Annotated[str, typer.Option(help="A built-in recipe, or a TOML file.")] = "pls",
    unit: Annotated[
        list[str] | None, typer.Option(help="UNIT for all targets, or TARGET=UNIT. May repeat.")
    ] = None,
    quantity: Annotated[
        str | None,
        typer.Option(
            help="What the spectra are, if the table does not say: absorbance (assumed), "
            "reflectance, transmittance, counts or other."
        ),
    ] = None,
    instrument: Annotated[
        str | None, typer.Option(help="The instrument that measured the spectra.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Decides the folds.")] = 0,
    jobs: Annotated[int, typer.Option(min=1, help="Cores to use. The model is the same.")] = 1,
) -> None:
    """Build a model from a table of spectra and laboratory values."""
    from nird.services.training import train_table
    from nird_models.report import report_lines

    def tell(message: str) -> None:
        print(message, file=sys.stderr)

    model = train_table(
        table,
        target,
        out,
        recipe=recipe,
        units=unit or [],
        quantity=quantity,
        instrument=instrument,
        seed=seed,
        jobs=jobs,
        tell=tell,
    )
    tell("\n".join([*report_lines(model), f"Saved {out}"]))
