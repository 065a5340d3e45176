"""A Dask cluster that a call starts itself accepts no connection from another process."""

import asyncio
import contextlib

import dask.array as da
import numpy as np
import psutil
import pytest
from distributed import Security
from distributed.core import rpc

import medoidkit as mk
from medoidkit.execution.settings import Runtime
from medoidkit.shards.scheduling import Scheduler, scheduler_for
from tests.support.samples import blobs


def list_listening_addresses():
    """Return the (ip, port) of each listening socket of this process and its descendants."""
    addresses = set()
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            connections = process.net_connections("inet")
            addresses |= {tuple(socket.laddr) for socket in connections if socket.status == psutil.CONN_LISTEN}
    return addresses


def is_request_answered(address, security, timeout):
    """Whether the Dask server at `address` answers a request from a client with the credentials `security`."""

    async def request_identity():
        async with rpc(address, connection_args=security.get_connection_args("client"), timeout=timeout) as server:
            return await server.identity()

    try:
        return "type" in asyncio.run(request_identity())
    except OSError:
        return False


@pytest.fixture
def opened_addresses(monkeypatch):
    """For each `Scheduler` that the test closes, the addresses that were opened since the test began."""
    addresses_before = list_listening_addresses()
    snapshots = []
    close = Scheduler.close

    def record_and_close(scheduler):
        snapshots.append(list_listening_addresses() - addresses_before)
        close(scheduler)

    monkeypatch.setattr(Scheduler, "close", record_and_close)
    return snapshots


def test_dask_collection_without_client_opens_no_port(opened_addresses):
    points = da.from_array(blobs(1000), chunks=(500, 2))
    mk.cluster(points, 3).predict(points)
    assert opened_addresses == [set(), set()]


def test_command_workers_listen_on_loopback_only(command, opened_addresses, monkeypatch):
    monkeypatch.setattr("medoidkit.api.reading._MOST_SMALL_PARTS", 2)
    np.savetxt("points.csv", blobs(1000), delimiter=",", header="x,y", comments="")
    command("cluster", "points.csv", "-k", 3, "--memory", "20KB", "--jobs", 1)
    assert [{ip for ip, _ in addresses} for addresses in opened_addresses] == [{"127.0.0.1"}]


def test_every_port_of_worker_processes_requires_the_key_of_the_run():
    addresses_before = list_listening_addresses()
    with scheduler_for(Runtime.checked(n_jobs=1), processes=True) as scheduler:
        addresses = [f"{ip}:{port}" for ip, port in list_listening_addresses() - addresses_before]
        run_security = scheduler.client.security
        # This client trusts the server, so only the server can reject the connection.
        other_security = Security.temporary()
        other_security.tls_ca_file = run_security.tls_ca_file

        assert len(addresses) == 3  # the scheduler, a nanny and its worker
        for address in addresses:
            assert is_request_answered(f"tls://{address}", run_security, timeout=30)
            assert not is_request_answered(f"tls://{address}", other_security, timeout=0.3)
            assert not is_request_answered(f"tcp://{address}", Security(), timeout=0.3)
    assert list_listening_addresses() <= addresses_before
