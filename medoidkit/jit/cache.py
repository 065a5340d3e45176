"""Keeps compiled kernels on disk, each under a digest of the code that can end up in it.

Numba's own cache notices only a change to the kernel's file, and lists all signatures of a kernel in one index, which
cannot be read once the class of any rule in it is gone. Here each signature has its own index, stamped with a digest
of the kernel, of the rules passed to it, and of every helper and constant that these reach.

This rests on private parts of Numba. Where one is missing, each process compiles for itself, with a warning.
"""

import contextlib
import enum
import functools
import hashlib
import inspect
import sys
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, EllipsisType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.registry import cpu_target

# Their code changes only with their version, and Numba's index holds its own.
_LIBRARIES = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}
# No name leads to the operators of lanes or to the compiler's options, so these files count for every kernel.
_ALWAYS_REACHED = "compile.py", "lanes.py"
# The `repr` of these types identifies the value, and is equal in every process.
_SCALAR_TYPES = int | float | complex | str | bytes | bytearray | range | EllipsisType | None
_NUMERIC_TYPES = np.generic | np.dtype | numba.types.Type


def keep_on_disk(kernel: Any, options: object) -> None:
    """Give a Numba dispatcher our cache in place of its own."""
    with _unless_numba_differs():
        kernel._cache = KernelCache(kernel.py_func, options, kernel._cache)


@contextlib.contextmanager
def _unless_numba_differs() -> Iterator[None]:
    try:
        yield
    except (AttributeError, ImportError, TypeError):
        _warn_of_no_cache()


@functools.cache  # so that it warns once
def _warn_of_no_cache() -> None:
    warnings.warn(
        f"medoidkit cannot keep compiled code with Numba {numba.__version__}, so each run compiles anew. "
        "Upgrade medoidkit, or install an earlier Numba.",
        RuntimeWarning,
        stacklevel=2,
    )


class KernelCache:
    """What a kernel asks before it compiles. It does nothing until then, so that importing a kernel is cheap."""

    def __init__(self, function: FunctionType, options: object, null_cache: object) -> None:
        self.function = function
        self.options = options
        self._null_cache = null_cache

    def __getattr__(self, name: str) -> Any:
        """Whatever else Numba asks is answered by its own cache, which keeps nothing."""
        return getattr(self._null_cache, name)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with _unless_numba_differs():
            if entry := self._entry(signature):
                return entry.load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with _unless_numba_differs():
            if entry := self._entry(signature):
                entry.save_overload(signature, compiled)

    def _entry(self, signature: Any) -> Any:
        from medoidkit.jit.cache_entry import Entry

        arguments = getattr(signature, "args", signature)
        classes = list(_tuple_classes(arguments))
        if not all(map(_is_importable, classes)):
            return None

        homes = [(cls.__module__, cls.__qualname__) for cls in classes]
        cpu = cpu_target.target_context.codegen().magic_tuple()  # machines can share the cache directory
        name = _digest(map(repr, [list(map(str, arguments)), homes, cpu, numba.config.BOUNDSCHECK]))
        stamp = _digest([_toolkit_digest(), repr(self.options), *_describe((self.function, *classes), set())])
        try:
            return Entry(self.function, name, stamp)
        except (RuntimeError, OSError):  # no private, writable directory: every process compiles for itself
            return None


def _digest(parts: Iterable[str]) -> str:
    return hashlib.blake2b("\n".join(parts).encode(errors="replace"), digest_size=8).hexdigest()


@functools.cache
def _toolkit_digest() -> str:
    return _digest(Path(__file__).with_name(name).read_text("utf-8") for name in _ALWAYS_REACHED)


def _tuple_classes(types: Iterable[Any]) -> Iterator[type]:
    """The classes of the named tuples among some Numba types, however deeply nested."""
    for each in types:
        if isinstance(each, numba.types.BaseNamedTuple):
            yield each.instance_class
        if isinstance(each, numba.types.BaseTuple):
            yield from _tuple_classes(each.types)


def _is_importable(cls: type) -> bool:
    """Whether another process can find the class by its name, as loading compiled code requires."""
    return cls.__module__ != "__main__" and getattr(sys.modules.get(cls.__module__), cls.__qualname__, None) is cls


def _describe(value: Any, seen: set[object]) -> Iterator[str]:
    """Text that changes whenever the code that Numba makes of a value would."""
    if isinstance(value, numba.core.dispatcher.Dispatcher):
        yield repr(bool(value.targetoptions.get("fastmath")))
        yield from _describe(value.py_func, seen)
    elif isinstance(value, numba.core.extending._Intrinsic):
        yield from _describe(value._defn, seen)
    elif isinstance(value, FunctionType | type):
        yield value.__qualname__
        if value not in seen and not _is_library(value.__module__):
            seen.add(value)
            yield from _describe(_parts_of(value), seen)
    elif isinstance(value, CodeType):
        yield repr((value.co_code, value.co_names, value.co_varnames))
        yield from _describe(value.co_consts, seen)
    elif isinstance(value, tuple):
        yield f"tuple of {len(value)} {getattr(value, '_fields', '')}"
        for part in value:
            yield from _describe(part, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape, hashlib.blake2b(value.tobytes()).hexdigest()))
    elif isinstance(value, set | frozenset):
        yield repr(sorted(map(repr, value)))
    elif isinstance(value, _SCALAR_TYPES | _NUMERIC_TYPES):
        yield repr(value)
    else:
        yield getattr(value, "__name__", type(value).__name__)
        if id(value) not in seen:  # a list or dict can contain itself
            yield from _describe(_get_components(value), seen | {id(value)})


def _get_components(value: object) -> tuple[object, ...]:
    """Return the values that make up a compound constant or a function wrapper; none for any other object."""
    if isinstance(value, slice):  # a code constant since Python 3.14
        return value.start, value.stop, value.step
    if isinstance(value, enum.Enum):
        return value.name, value.value
    if isinstance(value, list):
        return tuple(value)
    if isinstance(value, dict):
        return tuple(value.items())
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    return (getattr(value, "__wrapped__", None),)  # set by `numba.vectorize` and `functools.cache`


def _parts_of(holder: FunctionType | type) -> tuple[object, ...]:
    """The members of an enum, the fields and methods of a class, or the code of a function with all that it names."""
    if isinstance(holder, enum.EnumType):
        return tuple(holder.__members__.items())
    if isinstance(holder, type):
        methods = [each for name, each in inspect.getmembers(holder, inspect.isfunction) if not name.startswith("__")]
        return getattr(holder, "_fields", ()), *methods

    names = sorted(_names_in(holder.__code__))
    enclosed = [cell.cell_contents for cell in holder.__closure__ or ()]
    return holder.__code__, holder.__defaults__, *enclosed, *_look_up(names, holder.__globals__, set())


def _names_in(code: CodeType) -> set[str]:
    inner = [_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType)]
    return set(code.co_names).union(*inner)


def _look_up(names: list[str], namespace: dict[str, Any], visited: set[str]) -> Iterator[object]:
    """What the names mean in a module, and in the modules that it names, as in `lanes.load`."""
    for value in (namespace[name] for name in names if name in namespace):
        if not isinstance(value, ModuleType):
            yield value
        elif value.__name__ not in visited and not _is_library(value.__name__):
            visited.add(value.__name__)
            yield from _look_up(names, vars(value), visited)


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES
