"""These fail if Dask changes a private name that lazychain relies on."""

import pytest
from distributed import SpecCluster, Status
from distributed.comm.inproc import global_manager
from distributed.deploy.spec import ProcessInterface

from orchestrator.clusters import internals
from orchestrator.clusters.quiet import scheduler_settings


class Job(ProcessInterface):
    job_id = None

    def __init__(self, scheduler, name):
        super().__init__()

    async def start(self):
        raise OSError("the queue is closed")


@pytest.fixture
def cluster():
    internals.name_in_process_endpoints_by_loopback()
    scheduler, options = scheduler_settings(dashboard=False)
    spec = {"cls": scheduler, "options": options | {"protocol": "inproc://"}}
    with SpecCluster(scheduler=spec, worker={"cls": Job, "options": {}}) as made:
        yield made
        made.worker_spec.clear()


def test_in_process_endpoints_are_named_by_loopback(monkeypatch):
    monkeypatch.setattr(global_manager, "_ip", None)
    internals.name_in_process_endpoints_by_loopback()
    assert global_manager.new_address().startswith("127.0.0.1/")


def test_no_job_gets_the_name_of_an_earlier_one(cluster):
    names = []
    for _ in range(3):
        internals.add_job_under_new_name(cluster)
        names.append(cluster.worker_spec.popitem()[0])
    assert len(set(names)) == 3


def test_a_cluster_closes_though_a_job_was_never_submitted(cluster):
    async def submit():
        await cluster

    internals.add_job_under_new_name(cluster)
    with pytest.raises(OSError, match="queue is closed") as refusal:
        cluster.sync(submit)
    internals.give_up_unsubmitted_jobs(cluster)
    cluster.close()
    assert refusal.traceback  # It keeps the job alive, as the report of a real error does.
    assert cluster.status == Status.closed
