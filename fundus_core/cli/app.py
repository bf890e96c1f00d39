"""`fundus app`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from fundus_core.errors import FundusError


def app(
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder of photographs.")
    ] = None,
    study: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A study of yours, for the Analysis page.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="8501, or the next free one.")
    ] = None,
    serve_as: Annotated[
        str | None,
        typer.Option(
            metavar="HOST",
            help="Serve other machines, which reach this one by that name.",
        ),
    ] = None,
    public: Annotated[
        bool,
        typer.Option(
            "--public",
            help="Show --data, --study and your own models to browsers without the link.",
        ),
    ] = False,
) -> None:
    """Open the dashboard. Only a browser that comes by the printed link sees your folders."""
    from fundus_core.locations import ROOT

    for variable, folder in {"FUNDUS_DATA": data, "FUNDUS_STUDY": study}.items():
        if folder and not folder.is_dir():
            raise FundusError(f"{folder} is not a folder.")
        if folder:
            os.environ[variable] = str(folder.absolute())
    if public:
        os.environ["FUNDUS_PUBLIC"] = "1"
    flags = [f"--server.port={port}"] if port else []
    if serve_as:
        from fundus_core.models.catalogue import catalogue

        # Whatever is missing is fetched now, so that no visitor's click starts a download.
        for model in catalogue().values():
            if model.download:
                model.download.fetch()
        os.environ["HF_HUB_OFFLINE"] = "1"
        flags += [
            "--server.address=0.0.0.0",
            f"--server.allowedHosts={serve_as}",
            f"--browser.serverAddress={serve_as}",
        ]

    from fundus_core.worker.engine import shared_engine

    shared_engine()  # the worker loads TensorFlow while Streamlit and the browser start
    from streamlit.web import cli

    from fundus_core.dashboard.shared.privacy import keep_server_private
    from fundus_core.dashboard.shared.secret import announce_at_start

    keep_server_private()
    announce_at_start()
    cli.main(["run", str(ROOT / "app.py"), *flags], prog_name="streamlit")
