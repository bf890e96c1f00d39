"""The list of commands, and the one place where errors become messages."""

import io
import os
import sys

import typer

from fundus_core.cli import (
    app,
    download,
    evaluate,
    explain,
    models,
    predict,
    records,
    study,
    train,
    whatif,
)
from fundus_core.errors import FundusError

commands = typer.Typer(
    help="See why a CNN calls an eye glaucomatous. For research and teaching, not diagnosis.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    app.app,
    predict.predict,
    explain.explain,
    whatif.whatif,
    models.models,
    models.export,
    evaluate.evaluate,
    train.train,
    study.study,
    study.findings,
    download.download,
    records.records,
):
    commands.command()(command)


def main() -> None:
    # Redirected output has the system's encoding, which on Windows lacks most scripts.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if os.environ.get("FUNDUS_METHODS"):
            from fundus_core.saliency.own import load_own_methods

            load_own_methods()
        commands(prog_name="fundus")
    except FundusError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except OSError as error:
        typer.echo(f"Error: {error.strerror or error}: {error.filename or 'output'}", err=True)
        sys.exit(2)
