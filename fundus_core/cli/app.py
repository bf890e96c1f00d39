"""`fundus app`."""

import os
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from fundus_core.errors import FundusError


def app(
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder of photographs.")
    ] = None,
    study: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A study of yours, for the Analysis page.")
    ] = None,
    model: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A .keras, .h5 or .py model of yours. Repeatable."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="8501, or the next free one.")
    ] = None,
    serve_as: Annotated[
        str | None,
        typer.Option(
            metavar="HOST|URL",
            help="Serve other machines: directly under that name, or through a proxy at an address "
            "such as https://example.org/fundus.",
        ),
    ] = None,
    listen: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="With --serve-as, where to listen. For a proxy the default is 127.0.0.1, and in a "
            "container it needs 0.0.0.0.",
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
    for file in (x for x in model or () if not x.exists()):
        raise FundusError(f"{file} does not exist.")
    if model and len({file.name for file in model}) < len(model):
        raise FundusError("Two of the models have the same name. Rename one.")
    if model:
        os.environ["FUNDUS_MODEL_FILES"] = os.pathsep.join(str(x.absolute()) for x in model)
    if public:
        os.environ["FUNDUS_PUBLIC"] = "1"
    flags = [f"--server.port={port}"] if port else []
    if listen and not serve_as:
        raise FundusError("--listen needs --serve-as.")
    if serve_as:
        flags += _serving_flags(serve_as, listen, public)
        from fundus_core.models.catalogue import catalogue

        # Whatever is missing is fetched now, so that no visitor's click starts a download.
        for weights in filter(None, (x.download for x in catalogue().values())):
            weights.fetch()
        os.environ["HF_HUB_OFFLINE"] = "1"

    from fundus_core.worker.engine import shared_engine

    shared_engine()  # the worker loads TensorFlow while Streamlit and the browser start
    from streamlit.web import cli

    from fundus_core.dashboard.shared.privacy import keep_server_private
    from fundus_core.dashboard.shared.secret import announce_at_start

    keep_server_private()
    announce_at_start()
    cli.main(["run", str(ROOT / "app.py"), *flags], prog_name="streamlit")


def _serving_flags(serve_as: str, listen: str | None, public: bool) -> list[str]:
    if "/" not in serve_as:
        address, name = listen or "0.0.0.0", serve_as
        return [
            f"--server.address={address}",
            f"--server.allowedHosts={name}",
            f"--browser.serverAddress={name}",
        ]
    url = urlsplit(serve_as)
    if url.scheme not in ("http", "https") or not url.hostname or url.query or url.fragment:
        raise FundusError(
            "--serve-as takes a host's name, or an address such as https://example.org/fundus."
        )
    os.environ["FUNDUS_ADDRESS"] = serve_as.rstrip("/")
    # A host's proxy may name any inner host. That check guards private folders, and a demo has none.
    hosts = ["*"] if public else [url.hostname, "localhost", "127.0.0.1"]
    return [
        f"--server.address={listen or '127.0.0.1'}",
        f"--server.baseUrlPath={url.path.strip('/')}",
        f"--browser.serverAddress={url.hostname}",
        "--server.headless=true",
        *(f"--server.allowedHosts={host}" for host in hosts),
    ]
