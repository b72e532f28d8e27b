"""`nird predict`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def predict(
    model: Annotated[Path, typer.Argument(help="A model file from `nird train`.")],
    files: Annotated[list[Path], typer.Argument(help="Files of spectra.")],
    quantity: Annotated[
        str | None,
        typer.Option(help="What the spectra are, if a file does not say. Default: as the model."),
    ] = None,
) -> None:
    """Print a CSV row of results for each spectrum in some files."""
    from nird.services.training import predict_files

    # Bytes, so that the encoding and the line ends do not depend on the console.
    sys.stdout.buffer.write(predict_files(model, files, quantity).encode())
