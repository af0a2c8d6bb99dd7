import os
from pathlib import Path

import pytest
import zarr

import orchestrator
from estimators import InputError
from orchestrator.store.location import locate


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("file://a.zarr", "a.zarr"),
        ("file://runs/a.zarr", "runs/a.zarr"),
        ("file://./a.zarr", "a.zarr"),
        ("file://../a.zarr", "../a.zarr"),
        ("file:a.zarr", "a.zarr"),
        ("file:/data/a.zarr", "/data/a.zarr"),
        ("file:///data/a.zarr", "/data/a.zarr"),
        ("FILE://localhost/data/a.zarr", "/data/a.zarr"),
        ("file://~/a.zarr", "~/a.zarr"),
        ("file:///data/run#1?.zarr", "/data/run#1?.zarr"),
        ("local:///data/a.zarr", "/data/a.zarr"),
        (Path("/data/my runs/α.zarr").as_uri(), "/data/my runs/α.zarr"),
    ],
)
def test_a_file_url_names_its_folder(url, path):
    assert locate(url).path == Path(path).expanduser().absolute()


@pytest.mark.parametrize("url", ["", "file://"])
def test_an_empty_path_is_not_the_current_folder(url):
    with pytest.raises(InputError, match="empty"):
        locate(url)


@pytest.mark.parametrize("pipeline", ["BatchedCodecPipeline", "FusedCodecPipeline"])
def test_every_file_is_synced_before_it_appears_and_its_folder_after(tmp_path, monkeypatch, coin, client, pipeline):
    synced, placed, unsynced_folders = set(), set(), set()
    fsync, replace = os.fsync, os.replace

    def watched_fsync(descriptor):
        fsync(descriptor)
        synced.add(inode := os.fstat(descriptor).st_ino)
        unsynced_folders.discard(inode)

    def watched_replace(source, target):
        if "drafts" not in str(target):
            assert os.stat(source).st_ino in synced
            placed.add(os.stat(source).st_ino)
            unsynced_folders.add(Path(target).parent.stat().st_ino)
        replace(source, target)

    monkeypatch.setattr(os, "fsync", watched_fsync)
    monkeypatch.setattr(os, "replace", watched_replace)
    with zarr.config.set({"codec_pipeline.path": f"zarr.core.codec_pipeline.{pipeline}"}):
        for replicates in (8, 9):
            orchestrator.run(coin(replicates=replicates), tmp_path, client)
            files = [file for file in tmp_path.rglob("*") if file.is_file() and "leases" not in file.parts]
            assert {file.stat().st_ino for file in files} <= placed
            assert not unsynced_folders
