import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def _released_stores(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), folder)
    return folder


@pytest.fixture
def released(_released_stores, tmp_path):
    """Gives a copy of one of the stores that write_format_1.py wrote, beside the code that it uses."""
    for file in _released_stores.glob("*.py"):
        shutil.copy(file, tmp_path)
    return lambda name: shutil.copytree(_released_stores / name, tmp_path / name, dirs_exist_ok=True)
