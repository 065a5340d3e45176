"""`medoidkit assign`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from medoidkit.cli.assignments import write_assignments
from medoidkit.cli.output_file import open_text_output
from medoidkit.cli.session import Session
from medoidkit.results import model_file as saved
from medoidkit.results.model import load

_HEADERS = b"id,cluster,medoid_id,distance,outlier\n", b"id,cluster,medoid_id,distance,medoid,outlier\n"


def run(options: Mapping[str, Any]) -> None:
    session = Session(options)
    session.check_output_file(_is_assign_output, also=[str(saved.locate(options["run_directory"]))])
    model = load(options["run_directory"], metric=session.named_metric())

    with session.running() as running, session.opened(running, model.reading) as read:
        labels, distances = model.assign(read.items, **running)
        with open_text_output(options["output"]) as file:
            outliers = write_assignments(file, read, model, labels, distances, marks_outliers=True)

    if outliers:
        session.say(
            f"Note: {outliers:,} of {len(labels):,} items lie farther from their medoid than any fitted member did."
        )


def _is_assign_output(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(max(map(len, _HEADERS))) in _HEADERS
