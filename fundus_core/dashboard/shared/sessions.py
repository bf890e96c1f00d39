"""Close the Streamlit sessions behind a visitor's browser tabs.

A session keeps what its page showed: in its state, widget callbacks, fragments and download
buttons. Only closing it frees them all, and Streamlit has no public way to do that.
"""

import asyncio
import sys
from contextlib import suppress
from types import ModuleType
from typing import Any
from urllib.parse import urlencode

from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime import Runtime
from streamlit.runtime.fragment import MemoryFragmentStorage
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.scriptrunner import ScriptRunContext, get_script_run_ctx
from streamlit.runtime.session_manager import SessionClientDisconnectedError
from streamlit.runtime.state import SessionState


def this_run() -> ScriptRunContext:
    """Give Streamlit's record of the run of the page that is under way."""
    context = get_script_run_ctx()
    assert context
    return context


def close_sessions(session_ids: set[str]) -> None:
    """Close them and stop their pages. A tab that is still open loads its address again."""
    runtime = Runtime.instance()
    loop = runtime._get_async_objs().eventloop
    asyncio.run_coroutine_threadsafe(_close(runtime, session_ids), loop).result()


async def _close(runtime: Any, session_ids: set[str]) -> None:
    for session_id in session_ids:
        if tab := runtime._session_mgr.get_active_session_info(session_id):
            reload, query = ForwardMsg(), tab.session.session_state.query_params
            reload.auth_redirect.url = (
                f"?{urlencode({name: query.get_all(name) for name in query}, doseq=True)}"
            )
            with suppress(SessionClientDisconnectedError):
                tab.client.write_forward_msg(reload)
        if known := runtime._session_mgr.get_session_info(session_id):
            runtime.close_session(session_id)
            known.session._browser_queue.clear()
            known.session._fragment_storage = MemoryFragmentStorage()
            known.session._session_state = SessionState()
        runtime.media_file_mgr.clear_session_refs(session_id)
    # The sessions of tabs that were closed long ago wait here, out of close_session's reach.
    runtime._session_mgr._session_storage._cache.expire()
    for _ in range(2):  # the first call only marks a download
        MediaFileManager.remove_orphaned_files(runtime.media_file_mgr)  # without any pause
    if not runtime._session_mgr.num_active_sessions():
        # Until another browser comes, the server's loop keeps its last session, emptied above,
        # and the last messages that it sent.
        runtime._loop_coroutine_task.get_coro().cr_frame.f_locals.get("msg_list", []).clear()
    sys.modules["__main__"] = ModuleType("__main__")  # the variables of the last page that ran
