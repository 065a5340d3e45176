"""What the commands share: from options to a dataset, a metric and a place to run."""

import ast
import contextlib
import functools
import importlib.util
import logging
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from numba.core import event

from medoidkit.api.reading import format_of, read, read_in_parts
from medoidkit.cli.inputs import Input, ShardedInput, WholeInput
from medoidkit.cli.output_file import require_replaceable
from medoidkit.cli.reading import split_pair
from medoidkit.collection.shared_columns import select_shared_columns
from medoidkit.display import printable
from medoidkit.errors import InputError, require, unknown
from medoidkit.execution.settings import Runtime, format_bytes
from medoidkit.files.source import Source
from medoidkit.files.table import Schema, read_table
from medoidkit.items.dataset import Dataset
from medoidkit.plugin.defaults import Unnamed
from medoidkit.plugin.metric import Metric
from medoidkit.plugin.registry import as_metric
from medoidkit.shards.scheduling import Scheduler, require_dask, scheduler_for
from medoidkit.shards.shards import Shards

COLUMNS = "columns"
_WORDS = {"true": True, "false": False, "none": None, "null": None, "inf": float("inf")}


class Session:
    """One run of a command, with the options that it was given."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = options
        self.quiet = options.get("quiet", False)

    def say(self, line: str) -> None:
        """Print a note to standard error, unless --quiet."""
        if not self.quiet:
            click.echo(printable(line), err=True)

    def read(self, remembered: Mapping[str, Any] | None = None) -> Dataset:
        """Read the command's files. Options on the command line override those that a saved model `remembered`."""
        return self._announced(read(self.options["files"], **self._reading(remembered)), self.name)

    @contextlib.contextmanager
    def opened(
        self,
        running: Mapping[str, Any],
        remembered: Mapping[str, Any] | None = None,
        check: Callable[[], None] = lambda: None,
    ) -> Iterator[Input]:
        """As `read`, but in parts on Dask's workers if the files are larger than --memory. `check` may refuse that."""
        runtime = Runtime.checked(**running)
        with contextlib.ExitStack() as stack:

            @functools.cache
            def scheduler() -> Scheduler:
                check()
                purpose = f"{self.name} is larger than --memory {format_bytes(runtime.memory)}. Reading it in parts"
                require_dask(purpose, " (or raise --memory, to read it whole)")
                return stack.enter_context(scheduler_for(runtime, processes=True))

            parts = read_in_parts(
                self.options["files"],
                memory=runtime.memory,
                spread=lambda function, arguments: scheduler().spread(function, arguments),
                **self._reading(remembered),
            )
            if parts is None:
                yield WholeInput(self.read(remembered))
                return

            sharded = ShardedInput(Shards.of_files(scheduler(), parts, format_of))
            self._announced(sharded.head, self.name)
            yield sharded

    def _reading(self, remembered: Mapping[str, Any] | None) -> dict[str, Any]:
        options = {**(remembered or {}), **self.options["reading"]}
        if metric := self.options["metric"] or options.get("metric"):
            options["metric"] = metric.rpartition(":")[2]
        if self.options.get("candidates") == COLUMNS:
            options["candidates"] = COLUMNS
        return options

    def align_with_candidates(self, source: Input) -> Input:
        """Return an in-memory table without the columns that the file of --candidates lacks; other input unchanged."""
        path = self.options["candidates"]
        schema = Schema.of(source.head.options)
        is_table = isinstance(source, WholeInput) and schema.types and schema.column is None
        if not is_table or path in (None, COLUMNS) or not Path(path).expanduser().is_file():  # a pipe is read once
            return source

        table = read_table(Source(path, source.head.options.get("encoding")), source.head.options)
        dataset, notes = select_shared_columns(source.head, [name for name in table.names if name != schema.id])
        for note in notes:
            self.say(f"  {note}")
        return WholeInput(replace(dataset, notes=[*dataset.notes, *notes]))

    def read_candidates(self, dataset: Dataset) -> Dataset | str | None:
        """What --candidates gives: a file, which is read as the items' was, or the word for a matrix's columns."""
        given = self.options["candidates"]
        is_matrix = dataset.options.get("metric") == "precomputed"
        if given is None:
            return None
        require(
            is_matrix == (given == COLUMNS),
            f"--candidates takes a file of items; or, with --metric precomputed, the word {COLUMNS}.",
        )
        return given if is_matrix else self._announced(read(given, **dataset.options), f"the candidates in {given}")

    def _announced(self, dataset: Dataset, name: str) -> Dataset:
        first, *rest = dataset.notes or [f"{len(dataset):,} items"]
        self.say(f"Read {name}: {first}")
        for note in rest:
            self.say(f"  {note}")
        return dataset

    @property
    def name(self) -> str:
        first, *others = self.options["files"]
        name = "standard input" if first == "-" else Path(first).expanduser().resolve().name
        return f"{name} and {len(others):,} more" if others else name

    def named_metric(self) -> Any:
        """What --metric names, before any data is read."""
        name = self.options["metric"]
        if name and (":" in name or name.endswith(".py")):
            return _from_file(*name.rsplit(":", 1))
        return name

    def metric(self) -> Metric | Unnamed:
        """What --metric and -p give."""
        params = _parameters(self.options["params"])
        named = self.named_metric()
        return as_metric(named, **params) if named else Unnamed(params)

    def check_output_file(self, is_earlier_output: Callable[[Path], bool], also: Sequence[str] = ()) -> None:
        """Raise, before any work, if the file that -o names is an input or may not be replaced."""
        if self.options["output"] != "-":
            path = Path(self.options["output"]).expanduser()
            require(not path.is_dir(), f"{path} is a directory. Give -o the name of a file.")
            self.refuse_overwriting(path, also=also)
            require_replaceable(path, self.options["force"], is_earlier_output)

    def refuse_overwriting(self, *targets: Path, also: Sequence[str] = ()) -> None:
        """`targets` are the files, or folders, that are about to be replaced."""
        for target in targets:
            if "-" in self.options["files"] and _holds_standard_input(target):
                raise InputError(f"Writing {target} would overwrite the file on standard input. Choose another -o.")

        given = [*self.options["files"], (self.options["metric"] or "").rpartition(":")[0], *also]
        if self.options.get("candidates") not in (None, COLUMNS):
            given.append(self.options["candidates"])
        for source in (Path(each).expanduser() for each in given if each not in ("", "-")):
            for target in targets:
                if _overlap(source, target):
                    raise InputError(
                        f"Writing {target} would overwrite or alter the input {source}. Choose another -o."
                    )

    @contextlib.contextmanager
    def running(self) -> Iterator[dict[str, Any]]:
        """The arguments that say where work runs."""
        options = {name: self.options[name] for name in ("n_jobs", "memory", "cache")}
        logging.getLogger("medoidkit").disabled = self.quiet
        with contextlib.ExitStack() as stack:
            stack.enter_context(event.install_listener("numba:compile", _FirstRun(self)))
            if address := self.options["scheduler"]:
                require_dask("--scheduler")
                from distributed import Client

                options["executor"] = stack.enter_context(Client(address, timeout=10))
            yield {**options, "progress": False if self.quiet else None}


class _FirstRun(event.Listener):
    """Says once why the run pauses, if a kernel has to be compiled."""

    def __init__(self, session: Session) -> None:
        self.session: Session | None = session

    def on_start(self, happening: Any) -> None:
        if self.session and happening.data["dispatcher"].py_func.__module__.startswith("medoidkit"):
            session = self.session
            self.session = None
            session.say("This first run is slower: it compiles kernels for your CPU, which later runs reuse.")

    def on_end(self, happening: Any) -> None:
        pass


def _overlap(a: Path, b: Path) -> bool:
    """Whether two paths are one file, or one lies inside the other."""
    if a.exists() and b.exists() and a.samefile(b):
        return True
    return a.resolve().is_relative_to(b.resolve()) or b.resolve().is_relative_to(a.resolve())


def _holds_standard_input(target: Path) -> bool:
    try:
        redirected = os.fstat(sys.stdin.fileno())
    except (OSError, ValueError):  # it is no file
        return False

    paths = target.rglob("*") if target.is_dir() else [target]
    return any(path.is_file() and os.path.samestat(path.stat(), redirected) for path in paths)


def _parameters(given: Sequence[str]) -> dict[str, Any]:
    """`weights=1,1,2` is a list, and `weights.age=2` an entry of a dict."""
    parameters: dict[str, Any] = {}
    for key, text in (split_pair(each, "-p KEY=VALUE") for each in given):
        name, _, entry = key.partition(".")
        name = name.replace("-", "_")
        if entry:
            parameters[name] = {**parameters.get(name, {}), entry: _value(text)}
        else:
            parameters[name] = _value(text)
    return parameters


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        if "," in text:
            return [_value(part.strip()) for part in text.split(",")]
        return _WORDS.get(text.lower(), text)


def _from_file(file: str, name: str = "") -> Any:
    """The function or metric of this name in a user's Python file."""
    import cloudpickle

    path = Path(file).expanduser()
    require(name, f"Name the function too: --metric {file}:FUNCTION.")
    spec = importlib.util.spec_from_file_location("user_metric", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError(f"There is no Python file {file}. Check the path in --metric.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.resolve().parent))
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"Running {file} failed: {type(error).__name__}: {error}") from None
    cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    offered = [key for key, value in vars(module).items() if callable(value) or isinstance(value, Metric)]
    require(name in offered, f"In {file}: " + unknown("function", name, offered))
    return getattr(module, name)
