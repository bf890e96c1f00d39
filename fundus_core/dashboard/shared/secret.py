"""The secret that lets a browser in, and the link that carries it."""

import html
import os
import secrets
import tempfile
import threading
import urllib.parse
from pathlib import Path

import streamlit as st
from streamlit import cli_util
from streamlit.cli_util import open_browser
from streamlit.web import bootstrap
from streamlit.web.server.server_util import get_url

from fundus_core.errors import FundusError

PARAMETER = "secret"
_FEWEST_CHARACTERS = 16
_REDIRECT_SECONDS = 120
_RANDOM = secrets.token_urlsafe(24)


def server_secret() -> str:
    """Give FUNDUS_SECRET, or else a random secret that lasts until the server stops."""
    secret = os.environ.get("FUNDUS_SECRET") or _RANDOM
    if len(secret) < _FEWEST_CHARACTERS:
        raise FundusError(f"FUNDUS_SECRET needs at least {_FEWEST_CHARACTERS} characters.")
    return secret


def announce_at_start() -> None:
    """Make Streamlit print and open the link, in place of its own address."""
    server_secret()
    bootstrap._print_url = lambda is_running_hello: announce()
    cli_util.open_browser = lambda url: None


@st.cache_resource(show_spinner=False)
def announce() -> None:
    """Print the link and open it, once."""
    home = os.environ.get("FUNDUS_ADDRESS") or get_url(st.get_option("browser.serverAddress"))
    address = f"{home}/?{PARAMETER}="
    link = address + urllib.parse.quote(server_secret(), safe="")
    # A secret that outlasts the server stays out of its log.
    printed = link if server_secret() == _RANDOM else f"{address}<FUNDUS_SECRET>"
    print(
        f"\nOpen the dashboard with this link. Whoever has it gets in.\n\n  {printed}\n", flush=True
    )
    if not st.get_option("server.headless"):
        _open_privately(link)


def _open_privately(link: str) -> None:
    """Open the link through a private file, since any account can list command lines."""
    # A browser that is installed as a snap can read the home folder, but not the temporary one.
    home = Path.home()
    parent = home if (home / "snap").is_dir() else None
    folder = tempfile.TemporaryDirectory(prefix="fundus-link-", dir=parent)
    page = Path(folder.name, "open.html")
    page.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(link)}">', "utf-8")
    open_browser(page.as_uri())
    removal = threading.Timer(_REDIRECT_SECONDS, folder.cleanup)
    removal.daemon = True
    removal.start()
