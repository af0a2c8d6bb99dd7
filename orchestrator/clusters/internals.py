"""The private names of Dask that have no public equivalent. A test fails if a release changes any of them."""

from distributed import SpecCluster, Status
from distributed.comm.inproc import global_manager


def name_in_process_endpoints_by_loopback() -> None:
    """Dask names them by this machine's outward address, and warns if it has none."""
    global_manager._ip = global_manager._ip or "127.0.0.1"


def add_job_under_new_name(cluster: SpecCluster) -> None:
    """Dask would give it the name of a job that has ended, and take the two for one."""
    cluster._i += 1
    cluster.worker_spec.update(cluster.new_worker_spec())


def give_up_unsubmitted_jobs(cluster: SpecCluster) -> None:
    """Dask refuses to close a cluster with a job that never started."""
    cluster.worker_spec.clear()
    for job in cluster._created:
        if not job.job_id:
            job.status = Status.failed
