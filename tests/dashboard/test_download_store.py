from pathlib import PurePosixPath

import pytest
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.media_file_storage import MediaFileStorageError
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from fundus_core.dashboard.shared.download_store import pause_between_sweeps


def test_a_download_outlasts_quick_sweeps_but_not_a_forced_one():
    manager = MediaFileManager(storage := MemoryMediaFileStorage("/media"))
    pause_between_sweeps(manager)
    button = manager.add_deferred(lambda: b"figure", "image/png", "0", "figure.png")
    name = PurePosixPath(manager.execute_deferred(button)).name
    for _ in range(5):
        manager.remove_orphaned_files()
    assert storage.get_file(name).content == b"figure"
    MediaFileManager.remove_orphaned_files(manager)
    with pytest.raises(MediaFileStorageError):
        storage.get_file(name)
