"""The Dask cluster that a call starts when it is given none. No other process can connect to it.

Threads communicate in memory and open no port. Processes listen on 127.0.0.1 under mutual TLS, with a key that is
generated for the run. Importing this module imports `distributed`, which is optional and slow to load.
"""

import contextlib
import logging
from collections.abc import Iterator
from typing import Any

import dask
import distributed
from distributed.deploy.utils import nprocesses_nthreads

from medoidkit.execution.settings import Runtime

_MIN_MEMORY_LIMIT = 500_000_000  # bytes per worker, however small `memory` is
_IGNORE_SIGINT = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"  # the driver handles Ctrl-C

# Workers spill partitions to disk by their size alone. Pausing or terminating a worker would only fail the run.
_DASK_SETTINGS = {
    "distributed.worker.memory.target": 0.125,  # the fraction of the memory limit that holds partitions
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
    "distributed.worker.memory.terminate": False,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.low-level-log-length": 0,  # logged messages hold task arguments, in reference cycles
}


class _NoHttpServer:
    """Dask's schedulers and workers start an unauthenticated HTTP server even with the dashboard disabled."""

    def start_http_server(self, *arguments: Any, **options: Any) -> None:
        """Open no port."""


class _Scheduler(_NoHttpServer, distributed.Scheduler):
    pass


class _Worker(_NoHttpServer, distributed.Worker):
    pass


@contextlib.contextmanager
def start_local_client(runtime: Runtime, processes: bool) -> Iterator[distributed.Client]:
    """Start a cluster with `runtime.n_jobs` threads, in this process unless `processes`, and yield its client."""
    with (
        dask.config.set(_DASK_SETTINGS),
        _start_cluster(runtime, processes) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def _start_cluster(runtime: Runtime, processes: bool) -> distributed.SpecCluster:
    if processes:
        worker_count, thread_count = nprocesses_nthreads(runtime.n_jobs)
        transport = {"protocol": "tls://", "host": "127.0.0.1", "security": distributed.Security.temporary()}
        worker_class = distributed.Nanny
        process_options = {"worker_class": _Worker, "preload": [_IGNORE_SIGINT]}
    else:
        worker_count, thread_count = 1, runtime.n_jobs
        transport = {"protocol": "inproc://", "security": distributed.Security()}
        worker_class = _Worker
        process_options = {}

    worker_options = {
        "nthreads": thread_count,
        "memory_limit": max(_MIN_MEMORY_LIMIT, runtime.memory // worker_count),
        "silence_logs": logging.CRITICAL,
        **transport,
        **process_options,
    }
    return distributed.SpecCluster(
        scheduler={"cls": _Scheduler, "options": {"port": 0, "dashboard": False, **transport}},
        workers={index: {"cls": worker_class, "options": worker_options} for index in range(worker_count)},
        security=transport["security"],
        silence_logs=logging.CRITICAL,
    )
