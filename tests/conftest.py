import sys
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", max_examples=60, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=1500, derandomize=False)
settings.load_profile("quick")


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def command(monkeypatch, capsys, tmp_path, tmp_path_factory):
    """Runs the command in this process, in an empty folder."""
    from medoidkit.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["medoidkit", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        ran = Ran(stop.value.code or 0, *capsys.readouterr())
        assert bool(ran.code) == fails, ran
        return ran

    return run


@pytest.fixture(scope="session")
def client():
    """Two Dask workers, each a process with one thread."""
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as connected:
        yield connected
