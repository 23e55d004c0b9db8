import shutil
from pathlib import Path

import differential
import pytest
from support import need_demuxer, need_program


@pytest.fixture(autouse=True)
def needs_ffmpeg():
    need_demuxer()
    need_program("ffmpeg")


@pytest.fixture(scope="session")
def subject(tmp_path_factory):
    """Puts one of the SUBJECTS, with the manifest of its frames, into the test's folder."""
    folder = tmp_path_factory.mktemp("subjects")

    def fetch(name):
        if not (folder / name).exists():
            differential.record(name, folder)
        shutil.copy(folder / f"{name}.tkm", ".")
        return Path(shutil.copy(folder / name, "."))

    return fetch
