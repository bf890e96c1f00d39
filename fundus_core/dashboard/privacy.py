"""Who the visitor is, and the two leaks that Streamlit has no setting for."""

import os
import sys
from pathlib import Path

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit import net_util

_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")


def keep_server_private() -> None:
    # Uploads over 1 MB would pass through a temporary file.
    MultiPartParser.spool_max_size = sys.maxsize
    # A request from a foreign origin would make the server ask a web service for its address.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]


def is_owner() -> bool:
    """True only for a browser on this computer, while no other computer is served."""
    headers = st.context.headers
    host = headers.get("Host", "localhost").rsplit(":", 1)[0].strip("[]")
    return (
        st.get_option("server.address") in _LOOPBACK
        and host in _LOOPBACK
        and not any(name in headers for name in _PROXY_HEADERS)
    )


def served_folder() -> Path | None:
    """The data folder that the server was started with."""
    served = os.environ.get("FUNDUS_DATA")
    return Path(served) if served else None
