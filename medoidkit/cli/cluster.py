"""`medoidkit cluster`."""

import contextlib
import dataclasses
import json
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
import numpy as np

from medoidkit import methods
from medoidkit.api.choice import choose_k
from medoidkit.api.clustering import cluster
from medoidkit.api.goal import Goal
from medoidkit.api.reading import format_of
from medoidkit.api.shardable import SHARDED_GOALS, require_shardable
from medoidkit.cli import counts
from medoidkit.cli.assignments import write_assignments
from medoidkit.cli.ids import positions_of
from medoidkit.cli.inputs import Input, WholeInput
from medoidkit.cli.output_directory import OutputDirectory
from medoidkit.cli.session import Session
from medoidkit.engine.objective import Objective
from medoidkit.errors import InputError, require
from medoidkit.files.manifest import SUMMARY, build_manifest
from medoidkit.files.writing import atomically, write_csv
from medoidkit.items.dataset import Dataset
from medoidkit.report.text import as_text, choice_as_text
from medoidkit.results import model_file as saved
from medoidkit.results.choice import Choice
from medoidkit.results.clustering import Clustering

_OUTPUT_NAMES = "assignments.csv", "clusters.csv", SUMMARY, saved.NAME
_CLUSTER_COLUMNS = {  # of clusters.csv, each with its key in the summary
    "cluster": "cluster",
    "size": "size",
    "weight": "weight",
    "medoid_id": "medoid_id",
    "mean": "mean_distance",
    "max": "max_distance",
}


def run(options: Mapping[str, Any]) -> None:
    """Check the options and the output directory first, so that no work is lost to them; then cluster and write."""
    session = Session(options)
    ks = _ks(options["k"])
    method = _method(options)
    has_size = ks is not None or options["max_distance"] is not None
    require(has_size, "Give either -k, the number of medoids, or --max-distance, or both.")
    goal = Goal(options["objective"], _capacity(options["capacity"]), options["max_distance"])
    objective = goal.as_objective(ks is not None, methods.as_method(method))
    require(options["output"] or not options["report"], "--report needs -o DIR, the directory to write it to.")
    require(isinstance(ks, range) or not options["stability"], "--stability needs a range, such as -k 2..8 or -k 5..5.")

    output_directory = OutputDirectory(options["output"]) if options["output"] else None
    if output_directory:
        report_names = ["report.html"] if options["report"] else []
        _check_outputs(output_directory, session, [*_OUTPUT_NAMES, *report_names])

    metric = session.metric()
    with session.running() as running, _opened(session, running, ks, method, objective) as source:
        read = session.align_with_candidates(source)
        candidates = session.read_candidates(read.head)
        pool = _pool(read, candidates)
        if output_directory:
            _check_outputs(output_directory, session, _list_input_dependent_names(output_directory, read, pool))

        arguments = {
            "metric": metric,
            "method": method,
            "seed": options["seed"],
            "candidates": candidates,
            "keep": positions_of(pool, options["keep"], most=1),
            "exclude": positions_of(pool, options["exclude"], most=None),
            **goal._asdict(),
            **running,
        }
        choice = None
        if isinstance(ks, range):
            choice = choose_k(read.items, ks, stability=options["stability"], **arguments)
            result = choice.results[choice.k]
        else:
            result = cluster(read.items, ks, **arguments)

        summary = _summary(result, choice) | {"seed": options["seed"], "read": list(read.head.notes)}
        if output_directory:
            _write(output_directory, session, read, pool, result, choice, summary)

    _print(session, summary, choice)
    if output_directory:
        session.say(f"Wrote {', '.join(summary['files'])} to {output_directory.path}")


def _opened(
    session: Session, running: Mapping[str, Any], ks: int | range | None, method: Any, objective: Objective
) -> contextlib.AbstractContextManager[Input]:
    """A range of k, another objective, and --exclude within a radius need all items at hand, however many they are."""
    excludes_in_radius = ks is None and session.options["exclude"] and not session.options["candidates"]
    if isinstance(ks, range) or type(objective) not in SHARDED_GOALS or excludes_in_radius:
        return contextlib.nullcontext(WholeInput(session.read()))

    cure = f"Raise --memory above the size of {session.name}"
    return session.opened(running, check=lambda: require_shardable(methods.as_method(method), objective, cure))


def _pool(read: Input, candidates: Dataset | str | None) -> Input:
    """What the medoids are chosen among. A matrix's columns are known by their names alone, and written as lines."""
    if candidates is None:
        return read
    if not isinstance(candidates, str):
        return WholeInput(candidates)
    names = list(read.head.columns or map(str, range(read.head.items.shape[-1])))
    return WholeInput(Dataset(names, names, options={"layout": {"format": "lines"}}))


def _check_outputs(output_directory: OutputDirectory, session: Session, names: list[str]) -> None:
    """Raise if writing `names` would replace an input or a user's file."""
    session.refuse_overwriting(*(output_directory.path / name for name in names))
    session.refuse_overwriting(*output_directory.require_replaceable(names))


def _list_input_dependent_names(output_directory: OutputDirectory, read: Input, pool: Input) -> list[str]:
    """Return the names of the outputs that depend on the input's format."""
    names = [f"{name}.csv" for name in read.head.tables]
    if any(output_directory.path.glob("medoids*")):
        names += _medoid_files(pool.head)
    if read.file_names:
        names.append(counts.NAME)
    return names


def _summary(result: Clustering, choice: Choice | None) -> dict[str, Any]:
    summary = result.summary()
    if choice:
        summary["choice"] = [{key: _null_for_nan(value) for key, value in row.items()} for row in choice.rows]
        summary["notes"] = choice.notes + summary["notes"]
    return summary


def _null_for_nan(value: object) -> object:
    """JSON has no NaN."""
    return None if isinstance(value, float | np.floating) and np.isnan(value) else value


def _as_json(summary: dict[str, Any]) -> str:
    """Indented, with each cluster on one line: there may be a million, and only the plain encoder is quick."""
    empty = '\n  "clusters": []'
    lines = ",\n    ".join(map(json.dumps, summary["clusters"]))
    frame = json.dumps(summary | {"clusters": []}, indent=2)
    return frame.replace(empty, f'\n  "clusters": [\n    {lines}\n  ]', 1)


def _print(session: Session, summary: dict[str, Any], choice: Choice | None) -> None:
    if session.options["as_json"]:
        click.echo(_as_json(summary))
    else:
        if choice:
            click.echo(choice_as_text(choice.rows, choice.k, ()) + "\n")
        click.echo(as_text(summary, notes=False))

    for note in summary["notes"]:
        session.say(f"Note: {note}")


def _write(
    output_directory: OutputDirectory,
    session: Session,
    read: Input,
    pool: Input,
    result: Clustering,
    choice: Choice | None,
    summary: dict[str, Any],
) -> None:
    with output_directory.stage_outputs() as staging_directory:
        with atomically(staging_directory / "assignments.csv") as file:
            write_assignments(file, read, result, result.labels, result.distances)
        with atomically(staging_directory / "clusters.csv") as file:
            columns = [[each[key] for each in summary["clusters"]] for key in _CLUSTER_COLUMNS.values()]
            write_csv(file, list(_CLUSTER_COLUMNS), columns)
        for name, make_table in read.head.tables.items():
            with atomically(staging_directory / f"{name}.csv") as file:
                table = make_table(result)
                write_csv(file, list(table), table.values())
        if not _write_medoids(*pool.holding(result.medoid_indices), result.cluster_weights, staging_directory):
            name = format_of(pool.head).name
            note = f"The format {name} cannot be written, so the medoids are given by their ids only."
            summary["notes"] = [*summary["notes"], note]
        if read.file_names:
            ids = list(map(format_of(pool.head).short_id, result.medoid_ids))
            counts.write_counts(staging_directory / counts.NAME, read, ids, result.labels, result.weights)
        result.save(staging_directory / saved.NAME)
        if session.options["report"]:
            from medoidkit.report.page import write_report

            write_report(result, staging_directory / "report.html", session.name, read.head.notes, choice)
        summary.update(build_manifest(summary, staging_directory))
        with atomically(staging_directory / SUMMARY) as file:
            file.write(_as_json(summary) + "\n")


def _write_medoids(dataset: Dataset, positions: np.ndarray, weights: np.ndarray, directory: Path) -> bool:
    """Write the medoids in the input's format, and return whether that format can be written."""
    try:
        format_of(dataset).write(dataset, positions, weights, directory / "medoids")
    except NotImplementedError:
        return False
    return True


def _medoid_files(dataset: Dataset) -> list[str]:
    """What the medoids will be called. Only the format knows, so it writes one item on trial."""
    with tempfile.TemporaryDirectory() as trial:
        _write_medoids(dataset, np.array([0]), np.array([1.0]), Path(trial))
        return os.listdir(trial)


def _ks(text: str | None) -> int | range | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*(-?\d+)\s*(?:(?:\.\.|-|:)\s*(\d+)\s*)?", text)):
        raise InputError(f"-k takes a whole number, or a range such as 2..12; not {text!r}.")
    first = int(match[1])
    if match[2] is None:
        return first

    last = int(match[2])
    require(last >= first, f"The range -k {text} is empty. Put the smaller number first.")
    return range(first, last + 1)


def _capacity(text: str | None) -> float | str | None:
    """A number, if it is one. Any other text is for `Goal` to judge."""
    try:
        return None if text is None else float(text)
    except ValueError:
        return text


def _method(options: Mapping[str, Any]) -> methods.Method | str:
    method = methods.as_method(options["method"] or "auto")
    for option, owner in ("time_limit", methods.Exact), ("max_evaluations", methods.Sampled):
        if options[option] is not None:
            method = method or owner()
            require(isinstance(method, owner), f"--{option.replace('_', '-')} is for --method {owner().name} only.")
            method = dataclasses.replace(method, **{option: options[option]})
    return method or "auto"
