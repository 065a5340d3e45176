"""`medoidkit distances`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from medoidkit.api.matrix import matrix_between
from medoidkit.cli.output_file import is_recorded_output, open_text_output, record_output
from medoidkit.cli.session import Session
from medoidkit.collection.gather import gather
from medoidkit.errors import require
from medoidkit.execution.settings import Runtime
from medoidkit.files.writing import atomically, write_csv
from medoidkit.threads import using_cores

_ROWS_AT_ONCE = 256  # a row takes far more memory as Python floats than in the matrix


def run(options: Mapping[str, Any]) -> None:
    session = Session(options)
    output = options["output"]
    suffix = ".csv" if output == "-" else Path(output).suffix.lower()
    require(suffix in (".npy", ".csv", ".tsv"), f"-o must end in .npy, .csv or .tsv; {output} does not.")
    session.check_output_file(is_recorded_output)
    metric = session.metric()
    dataset = session.read()
    with session.running() as running:
        runtime = Runtime.checked(**running)
        with using_cores(runtime.n_jobs):
            collection = gather(dataset, metric)
        matrix = matrix_between(collection, collection, runtime)

    if suffix == ".npy":
        with atomically(output, "wb") as file:
            np.save(file, matrix)
    else:
        _write_table(output, dataset.ids, matrix, "," if suffix == ".csv" else "\t")
    if output != "-":
        record_output(Path(output).expanduser())

    target = "standard output" if output == "-" else output
    session.say(f"Wrote the {collection.metric.name} matrix of {len(matrix):,} items to {target}")


def _write_table(output: str, ids: Sequence[str], matrix: np.ndarray, delimiter: str) -> None:
    with open_text_output(output) as file:
        write_csv(file, ["", *ids], [], delimiter)
        for start in range(0, len(matrix), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            write_csv(file, None, [ids[rows], *matrix[rows].T], delimiter)
