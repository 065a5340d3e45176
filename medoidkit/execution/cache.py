"""Finished pieces on disk, so that a killed run resumes and another k reuses them."""

import contextlib
import logging
import os
import re
import uuid
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from medoidkit.execution.digest import digest
from medoidkit.execution.evaluator import Arrays, Evaluator
from medoidkit.execution.jobs import Job, Piece

_VALIDATION_FILE = "validation"
_VALIDATION_TOLERANCE = 1e-9  # relative; a metric may round differently in blocks of another shape
_PIECE_FILE = re.compile(r"(?P<key>\w+)-(?P<start>\d+)-(?P<stop>\d+)\.npz")


class Cache:
    """A folder for each set of items and metric, with a checksummed `.npz` file for each piece.

    Attributes
    ----------
    served : bool
        Whether any piece of an earlier run was used.
    """

    def __init__(self, root: str | os.PathLike[str], evaluator: Evaluator, validation_sample: np.ndarray) -> None:
        """Open the directory of `evaluator`, and empty it unless it has the same `validation_sample` of distances."""
        self.folder = Path(root).expanduser() / digest(evaluator)
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with contextlib.suppress(OSError):  # some file systems have no modes
            self.folder.chmod(0o700)  # it may exist already
        self.served = False
        self._is_writable = True

        self._discard_if_stale(validation_sample)
        self._spans = self._list_spans()
        self._last_job_and_key: tuple[Job | None, str] = (None, "")

    def stored(self, job: Job) -> Iterator[tuple[Piece, Arrays]]:
        """The sound pieces of a job with their results, in order and without overlap."""
        reached = 0
        for start, stop in sorted(self._spans.get(self._key(job), [])):
            if start < reached:
                continue

            piece = Piece(job, start, stop)
            arrays = self._read(self._name(piece))
            if arrays:
                self.served = True
                yield piece, arrays
                reached = stop

    def store(self, piece: Piece, arrays: Arrays) -> None:
        self._write(self._name(piece), arrays)

    def discard(self) -> None:
        for path in self.folder.glob("*.npz"):
            path.unlink(missing_ok=True)

    def _name(self, piece: Piece) -> str:
        return f"{self._key(piece.job)}-{piece.start}-{piece.stop}"

    def _key(self, job: Job) -> str:
        """A digest of what the job computes. The last is remembered, since a job's pieces come one after another."""
        last_job, key = self._last_job_and_key  # read and written as one, since threads share it
        if last_job is not job:
            key = digest((job.reduce, job.items, job.medoids))
            self._last_job_and_key = (job, key)
        return key

    def _list_spans(self) -> dict[str, list[tuple[int, int]]]:
        """For each job's key, the starts and stops of its pieces in the folder."""
        spans = defaultdict(list)
        for path in self.folder.iterdir():
            if match := _PIECE_FILE.fullmatch(path.name):
                spans[match["key"]].append((int(match["start"]), int(match["stop"])))
        return spans

    def _discard_if_stale(self, sample: np.ndarray) -> None:
        """A function can read files, which no key covers, so compare newly computed distances with the stored ones."""
        stored = self._read(_VALIDATION_FILE)
        is_valid = (
            stored
            and stored[0].shape == sample.shape
            and np.allclose(stored[0], sample, rtol=_VALIDATION_TOLERANCE, atol=0)
        )
        if not is_valid:
            self.discard()
            self._write(_VALIDATION_FILE, (sample,))

    def _read(self, name: str) -> Arrays | None:
        """The arrays of a file; None if it is missing, damaged or was written under another name."""
        path = self.folder / f"{name}.npz"
        try:
            with path.open("rb") as file, np.load(file) as archive:
                if archive["name"] == name:
                    return tuple(archive[f"arr_{index}"] for index in range(int(archive["count"])))
        except Exception:  # zipfile and NumPy raise many things on a damaged file; it is computed again
            with contextlib.suppress(OSError):
                path.unlink()
        return None

    def _write(self, name: str, arrays: Arrays) -> None:
        """Write a file atomically. After a failure, such as a full disk, the run continues without writing."""
        if not self._is_writable:
            return

        temp_path = self.folder / f"draft{uuid.uuid4().hex}.npz"
        try:
            np.savez(temp_path, *arrays, name=name, count=len(arrays))
            temp_path.replace(self.folder / f"{name}.npz")
        except OSError as error:
            self._is_writable = False
            with contextlib.suppress(OSError):
                temp_path.unlink()
            logging.getLogger("medoidkit").warning(
                f"Cannot write to the cache directory {self.folder}: {error.strerror}. Further blocks are not cached."
            )
