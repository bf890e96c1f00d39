"""Who the visitor is, and the two leaks that Streamlit has no setting for."""

import hashlib
import hmac
import os
import sys
from pathlib import Path

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit import net_util

from fundus_core.dashboard.shared.components import mount
from fundus_core.dashboard.shared.secret import PARAMETER, server_secret

_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via")


def keep_server_private() -> None:
    """Keep uploads off the disk, and the server from asking the internet for its address."""
    # Uploads over 1 MB would pass through a temporary file.
    MultiPartParser.spool_max_size = sys.maxsize
    # A request from a foreign origin would make the server ask a web service for its address.
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]


def admit() -> None:
    """If the address holds a secret, swap it for a cookie, and end this run of the page."""
    if (offered := st.query_params.get(PARAMETER)) is not None:
        # A link of an earlier run must not spoil a good cookie.
        value = _hashed(offered) if _fits(_hashed(offered)) else None
        set_cookie("access", value, PARAMETER)
        st.stop()


def is_owner() -> bool:
    """Tell whether the browser has the secret, and is on this computer, which serves no other."""
    headers = st.context.headers
    host = headers.get("Host", "localhost").rsplit(":", 1)[0].strip("[]")
    return (
        has_secret()
        and "FUNDUS_ADDRESS" not in os.environ
        and st.get_option("server.address") in _LOOPBACK
        and host in _LOOPBACK
        and not any(name in headers for name in _PROXY_HEADERS)
    )


def is_admitted() -> bool:
    """Tell whether this browser may see the folder, study and models that the server was started with."""
    return has_secret() or os.environ.get("FUNDUS_PUBLIC") == "1"


def served_folder() -> Path | None:
    """Give the data folder that the server was started with, if this browser may see it."""
    served = os.environ.get("FUNDUS_DATA")
    return Path(served) if served and is_admitted() else None


def cookie_name(purpose: str) -> str:
    """Name a cookie with the port, since a browser sends a host's cookies to all of its ports."""
    return f"fundus_{purpose}_{st.get_option('server.port')}"


def set_cookie(purpose: str, value: str | None, parameter: str | None = None) -> None:
    """Under a path prefix, other sites of the same host do not get the cookie."""
    path = f"/{st.get_option('server.baseUrlPath').strip('/')}"
    mount(
        "cookie",
        {"name": cookie_name(purpose), "value": value, "path": path, "parameter": parameter},
    )


def has_secret() -> bool:
    """Tell whether the browser came by the link that the dashboard printed."""
    return _fits(st.context.cookies.get(cookie_name("access"), ""))


def _fits(cookie: str) -> bool:
    return hmac.compare_digest(cookie.encode(errors="replace"), _hashed(server_secret()).encode())


def _hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
