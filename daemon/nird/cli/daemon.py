"""Commands that set up and run the daemon."""

from pathlib import Path
from typing import Annotated

import typer


def init(
    file: Annotated[Path, typer.Argument(help="Where to write it.")] = Path("nird.toml"),
) -> None:
    """Write a commented configuration for a simulated bench."""
    from nird.config import write_example

    write_example(file)
    typer.echo(f"Wrote {file}. Start the daemon with: nird serve --config {file}", err=True)


def serve(
    config: Annotated[Path, typer.Option(help="The configuration file.")] = Path("nird.toml"),
) -> None:
    """Run the daemon."""
    from nird.api.server import listen, run
    from nird.config import load_config
    from nird.services.daemon import Daemon

    settings = load_config(config)
    with listen(settings.server) as listener, Daemon(settings) as daemon:
        run(daemon, listener)


def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8700,
    data_dir: Annotated[
        Path | None, typer.Option(help="Keep the results here. By default they are thrown away.")
    ] = None,
) -> None:
    """Run a simulated bench that scans flour by itself."""
    from tempfile import TemporaryDirectory

    from nird.api.server import address, listen, run
    from nird.cli.client import describe_scan
    from nird.services.daemon import Daemon
    from nird.services.demo import demo_config, install_demo_model

    with TemporaryDirectory(prefix="nird-demo-") as scratch:
        settings = demo_config(port, data_dir or Path(scratch))
        with listen(settings.server) as listener, Daemon(settings) as daemon:
            typer.echo("Training a model on simulated flour...", err=True)
            install_demo_model(daemon)
            typer.echo(f"Open {address(listener)}/ (Ctrl-C stops the demo)")
            daemon.scans.listeners.append(lambda scan: typer.echo(describe_scan(scan)))
            run(daemon, listener)
