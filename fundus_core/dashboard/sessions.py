"""Close the Streamlit sessions behind a visitor's browser tabs.

A session keeps what its page showed: in its state, widget callbacks, fragments and download
buttons. Only closing it frees them all, and Streamlit has no public way to do that.
"""

import sys
from contextlib import suppress
from types import ModuleType
from typing import Any
from urllib.parse import urlencode

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.session_manager import SessionClientDisconnectedError


def this_session() -> str:
    context = get_script_run_ctx()
    assert context
    return context.session_id


def close_sessions(session_ids: set[str]) -> None:
    """Close them soon. A tab that is still open loads its address again."""
    runtime = Runtime.instance()
    runtime._get_async_objs().eventloop.call_soon_threadsafe(_close, runtime, session_ids)


def _close(runtime: Any, session_ids: set[str]) -> None:
    for session_id in session_ids:
        if tab := runtime._session_mgr.get_active_session_info(session_id):
            reload = ForwardMsg()
            reload.auth_redirect.url = f"?{urlencode(tab.session.session_state.query_params)}"
            with suppress(SessionClientDisconnectedError):
                tab.client.write_forward_msg(reload)
        runtime.close_session(session_id)
        runtime.media_file_mgr.clear_session_refs(session_id)
    # The sessions of tabs that were closed long ago wait here, out of close_session's reach.
    runtime._session_mgr._session_storage._cache.expire()
    for _ in range(2):  # the first call only marks a download
        runtime.media_file_mgr.remove_orphaned_files()
    sys.modules["__main__"] = ModuleType("__main__")  # the variables of the last page that ran
