"""The kernel cache survives damaged files, is private, and tells apart everything that changes machine code."""

import errno
import importlib.util
import os
import stat
import sys

import numba
import pytest
from numba.core import caching
from numba.core.codegen import JITCPUCodegen

from medoidkit.jit.cache import _describe

SOURCE = """
import collections, enum, numba
from medoidkit.jit import kernel
{definitions}
@kernel
def compute(x):
    return {expression}
"""


@pytest.fixture
def run_kernel(tmp_path, monkeypatch):
    """A function that imports a kernel anew, calls it, and returns its result and its number of compilations."""
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    path = tmp_path / "cached_kernel.py"
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(expression="2 * x", definitions=""):
        path.write_text(SOURCE.format(expression=expression, definitions=definitions))
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, path.stem, module)
        spec.loader.exec_module(module)
        return module.compute(21), len(module.compute.stats.cache_misses)

    return run


@pytest.mark.parametrize("extension", ["nbi", "nbc"])
@pytest.mark.parametrize("kept_fraction", [0, 0.5])
def test_truncated_file_is_a_cache_miss_and_is_replaced(run_kernel, tmp_path, extension, kept_fraction):
    run_kernel()
    (path,) = tmp_path.rglob(f"*.{extension}")
    os.truncate(path, int(path.stat().st_size * kept_fraction))
    assert [run_kernel(), run_kernel()] == [(42, 1), (42, 0)]


@pytest.mark.parametrize("failing_method", ["_save_index", "_save_data"])
def test_full_disk_is_a_cache_miss(run_kernel, monkeypatch, failing_method):
    def raise_disk_full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, failing_method, raise_disk_full)
    assert [run_kernel(), run_kernel()] == [(42, 1), (42, 1)]


@pytest.mark.skipif(sys.platform != "linux", reason="uses XDG_CACHE_HOME")
def test_fallback_directory_is_private(run_kernel, tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()  # a file, so that no directory can be created beside the source
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user_cache"))
    run_kernel()
    (path,) = (tmp_path / "user_cache").rglob("*.nbc")
    assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700


def test_two_cpus_keep_separate_files(run_kernel, monkeypatch):
    compilation_counts = []
    for features in ["+avx2", "+avx512f"] * 2:
        monkeypatch.setattr(JITCPUCodegen, "magic_tuple", lambda codegen, features=features: ("x86_64", "", features))
        compilation_counts.append(run_kernel()[1])
    assert compilation_counts == [1, 1, 0, 0]


@pytest.mark.parametrize(
    "expression, definitions",
    [
        ("WINDOW.stop", "WINDOW = slice(0, {})"),
        ("Size.LARGE.value", "class Size(enum.Enum): LARGE = {}"),
        ("LARGE.value", "class Size(enum.Enum): LARGE = {}\nLARGE = Size.LARGE"),
        ("PAIR.a", "PAIR = collections.namedtuple('Pair', 'a b' if {} == 3 else 'b a')(3, 6)"),
        ("get_size(x)", "@numba.vectorize\ndef get_size(x): return {}"),
    ],
)
def test_edited_constant_recompiles_kernel(run_kernel, expression, definitions):
    results = [run_kernel(expression, definitions.format(size))[0] for size in (3, 6)]
    assert results == [3, 6]


@pytest.mark.parametrize(
    "create_constant",
    [slice, range, bytearray, lambda size: (0, slice(1, None, size)), lambda size: [size], lambda size: {"a": size}],
)
def test_code_constants_are_hashed_by_value(create_constant):
    """Python 3.14 compiles `x[:3]` to a constant slice; `replace` builds such code under any version."""
    code = compile("None", "<test>", "eval")
    first, same, edited = (
        list(_describe(code.replace(co_consts=(create_constant(size),)), set())) for size in (3, 3, 6)
    )
    assert first == same
    assert first != edited
