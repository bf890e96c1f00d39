"""The list of commands, and the one place where errors become messages."""

import io
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from fundus_core import __version__
from fundus_core.cli import (
    app,
    download,
    evaluate,
    explain,
    figure,
    maps,
    models,
    predict,
    records,
    study,
    train,
    whatif,
)
from fundus_core.cli.output import print_line
from fundus_core.errors import FundusError, FundusWarning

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
    figure.figure,
    maps.maps,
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


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"fundus-saliency {__version__}")
        raise typer.Exit


@commands.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


@contextmanager
def _warnings_as_lines() -> Iterator[None]:
    """Print each of the product's warnings once, in plain words."""
    said, usual = set[str](), warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *rest: Any, **more: Any) -> None:
        if category is not FundusWarning:
            usual(message, category, *rest, **more)
        elif str(message) not in said:
            said.add(str(message))
            print_line(f"Warning: {message}", err=True)

    with warnings.catch_warnings(action="always", category=FundusWarning):
        warnings.showwarning = show
        yield


def main() -> None:
    # Redirected output has the system's encoding, which on Windows lacks most scripts.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if os.environ.get("FUNDUS_METHODS"):
            from fundus_core.saliency.own import load_own_methods

            load_own_methods()
        with _warnings_as_lines():
            commands(prog_name="fundus")
    except FundusError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except OSError as error:
        typer.echo(f"Error: {error.strerror or error}: {error.filename or 'output'}", err=True)
        sys.exit(2)
