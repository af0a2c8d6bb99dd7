"""Workers that leave and connections that drop, on loopback."""

import subprocess
import sys
import threading

import xarray as xr
from distributed import Client, LocalCluster

import orchestrator
from studies import define

ONE_DEAD_SOCKET = """
import contextlib, socket, ssl, threading, time
from orchestrator.clusters.quiet import throwaway_key

def pair(security):
    listener = socket.create_server(("127.0.0.1", 0))
    near = socket.create_connection(listener.getsockname())
    far = security.get_listen_args("scheduler")["ssl_context"].wrap_socket(
        listener.accept()[0], server_side=True, do_handshake_on_connect=False
    )
    greeting = threading.Thread(target=far.do_handshake)
    greeting.start()
    near = security.get_connection_args("worker")["ssl_context"].wrap_socket(near)
    greeting.join()
    return near, far

with throwaway_key() as (security, _):
    (dead, gone), (healthy, peer) = pair(security), pair(security)
    peer.send(b"!")
    healthy.recv(1)  # With it come the last messages of the handshake, which would empty the queue of errors.
    gone.close()
    with contextlib.suppress(OSError):
        while True:
            dead.send(b"anyone there?")
            time.sleep(0.01)
    healthy.setblocking(False)
    try:
        healthy.recv(1)
    except OSError as error:
        print(type(error).__name__)
"""


def test_a_write_to_a_dead_tls_socket_leaves_the_others_alone():
    assert subprocess.check_output([sys.executable, "-c", ONE_DEAD_SOCKET], text=True) == "SSLWantReadError\n"


def test_a_run_under_tls_outlasts_workers_that_keep_leaving(cli, coin_file):
    (cli.folder / "c.toml").write_text(
        'cluster = "distributed:LocalCluster"\njobs = 2\n'
        '[options]\nlifetime = "4s"\nlifetime_stagger = "1s"\nlifetime_restart = true\nhost = "127.0.0.1"\n'
    )
    sweep = ["sweep", coin_file, "--length", "10,100", "--replicates", "600", "--pause", "0.02"]
    errors = cli(*sweep, "--store", "s", "--cluster", "c.toml").stderr
    assert "dropped" not in errors
    plain = orchestrator.run(define(coin_file, length=[10, 100], replicates=600), cli.folder / "plain")
    xr.testing.assert_equal(orchestrator.open_results(cli.folder / "s"), plain)


def test_a_run_outlasts_dropped_connections_to_a_living_scheduler(tmp_path, coin, wait_for_cells, caplog):
    options = {"n_workers": 1, "processes": False, "protocol": "tcp://", "host": "127.0.0.1"}
    with (
        LocalCluster(**options, threads_per_worker=2, dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster, set_as_default=False) as client,
    ):

        def drop_twice():
            done = 0
            for _ in range(2):
                done = wait_for_cells(tmp_path / "s", done)
                for stream in list(cluster.scheduler.client_comms.values()):
                    cluster.loop.add_callback(stream.comm.abort)

        saboteur = threading.Thread(target=drop_twice)
        saboteur.start()
        results = orchestrator.run(coin(replicates=500, pause=0.02), tmp_path / "s", client)
        saboteur.join()
        assert client.submit(abs, -1).result() == 1
    assert "made again" in caplog.text
    xr.testing.assert_equal(results, orchestrator.run(coin(replicates=500), tmp_path / "plain"))
