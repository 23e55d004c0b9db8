import contextlib
import shutil

import consults
import pytest
from support import treekeccak


@pytest.fixture(scope="session")
def first_consult(tmp_path_factory):
    folder = tmp_path_factory.mktemp("consult")
    with contextlib.chdir(folder):
        treekeccak("keygen", "clinic")
        consults.record(properties="key=clinic.pem")
        return folder, consults.Media.read("consult.mkv")


@pytest.fixture
def consult(first_consult):
    """Six seconds of H.264 and Opus, signed, in the test's folder. Gives their packets."""
    shutil.copytree(first_consult[0], ".", dirs_exist_ok=True)
    return first_consult[1]
