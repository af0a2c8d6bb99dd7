"""Against the S3 server that ``.ci/services`` starts on loopback, with dummy keys."""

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

pytestmark = pytest.mark.skipif(ENDPOINT is None, reason="no test S3 server: see .ci/services")


@pytest.fixture
def url(monkeypatch):
    import s3fs

    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    files = s3fs.S3FileSystem(**OPTIONS)
    if not files.exists("studies"):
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
