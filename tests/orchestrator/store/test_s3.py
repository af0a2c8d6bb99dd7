"""Against the S3 server that ``.ci/services`` starts on loopback, with dummy keys."""

import contextlib
import json
import os
import secrets

import pytest
import xarray as xr

import orchestrator
from estimators import InputError
from orchestrator.store import lease
from orchestrator.store.location import locate

ENDPOINT = os.environ.get("LAZYCHAIN_TEST_S3")
KEY, SECRET = "dummy-key", "dummy-secret"
OPTIONS = {"key": KEY, "secret": SECRET, "endpoint_url": ENDPOINT}
STUDY = {"kind": "transition-matrix", "chain": "m2", "alpha": [0, 0.5], "length": [10, 100], "replicates": 30}

pytestmark = [
    pytest.mark.skipif(ENDPOINT is None, reason="no test S3 server: see .ci/services"),
    pytest.mark.xdist_group("s3"),
]


@pytest.fixture
def url(monkeypatch):
    import s3fs

    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    files = s3fs.S3FileSystem(**OPTIONS)
    with contextlib.suppress(FileExistsError):
        files.mkdir("studies")
    return f"s3://studies/{secrets.token_hex(4)}.zarr"


def test_a_store_on_s3_grows_mends_and_holds_no_credentials(cli, url):
    environment = os.environ | {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_ENDPOINT_URL": ENDPOINT}
    sweep = [
        "sweep",
        "transition-matrix",
        "--chain",
        "m2",
        "--alpha",
        "0.5",
        "--length",
        "10,100",
        "--replicates",
        "30",
    ]
    log = cli(*sweep, "--store", url, env=environment)
    grown = orchestrator.run(STUDY, url, storage_options=OPTIONS)
    xr.testing.assert_identical(grown, orchestrator.run(STUDY, cli.folder / "local"))
    location = locate(url, OPTIONS)
    location.remove("loss/c.0.0.0.0.0")
    assert "missing" in cli("status", url, "--verify", env=environment, status=1).stdout
    cli("resume", url, env=environment)
    xr.testing.assert_identical(xr.open_zarr(url, storage_options=OPTIONS).load(), grown)
    written = b"".join(map(location.read, location.files())).decode("latin-1") + log.stdout + log.stderr
    assert KEY not in written
    assert SECRET not in written
    refused = cli("status", url, env=environment | {"AWS_SECRET_ACCESS_KEY": "wrong-secret"}, status=1)
    assert "wrong-secret" not in refused.stderr


def test_a_second_driver_is_refused_on_s3(url):
    location = locate(url, OPTIONS)
    with lease.hold(location):
        with pytest.raises(FileExistsError):
            location.create("_lazychain/leases/1", b"{}")
        with pytest.raises(InputError, match=f"process {os.getpid()}"):
            orchestrator.run(STUDY, url, storage_options=OPTIONS)


def test_a_name_is_never_a_pattern(url, client):
    neighbour, odd = url.replace(".zarr", "1.zarr"), url.replace(".zarr", "[1].zarr")
    for store in (neighbour, odd):
        orchestrator.run(STUDY, store, client, storage_options=OPTIONS)
    files = locate(neighbour, OPTIONS).files()
    assert orchestrator.run(STUDY | {"alpha": 0.2}, odd, client, storage_options=OPTIONS).status.all()
    assert locate(neighbour, OPTIONS).files() == files


def test_a_driver_that_stops_just_after_checking_its_lease_cannot_write_to_s3(url, monkeypatch):
    location = locate(url, OPTIONS)
    monkeypatch.setattr(lease, "HEARTBEAT_SECONDS", 1000)
    with lease.hold(location) as first:

        def check_and_fall_silent():
            del first.check
            first.check()
            monkeypatch.setattr(lease, "_live_owner", lambda *_: None)
            with lease.hold(location) as second:
                second.write({"chunk": b"second"})

        first.check = check_and_fall_silent
        with pytest.raises(orchestrator.UnfinishedError, match="took over"):
            first.write({"chunk": b"first"})
    assert location.read("chunk") == b"second"


def test_a_store_of_format_1_opens_and_resumes_on_s3(url, released, client):
    folder, location = locate(released("transition-matrix.unfinished.zarr")), locate(url, OPTIONS)
    for key in folder.files():
        location.create(key, folder.read(key))
    xr.testing.assert_identical(
        orchestrator.open_results(url, storage_options=OPTIONS), orchestrator.open_results(folder)
    )
    assert json.loads(location.read("zarr.json"))["attributes"]["lazychain_format"] == 1
    orchestrator.resume(url, client, storage_options=OPTIONS)
    xr.testing.assert_identical(xr.open_zarr(url, storage_options=OPTIONS).load(), orchestrator.resume(folder, client))
