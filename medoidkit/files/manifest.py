"""The checksums in summary.json, which distinguish the unmodified outputs of a run from a user's files."""

import hashlib
import json
from pathlib import Path
from typing import Any

SUMMARY = "summary.json"


def build_manifest(summary: dict[str, Any], directory: Path) -> dict[str, Any]:
    """Return the keys `files` and `checksums` for `summary`. They cover all of `directory`, and the summary itself."""
    paths = sorted(filter(Path.is_file, directory.rglob("*")))
    checksums = {path.relative_to(directory).as_posix(): compute_checksum(path) for path in paths}
    manifest = {"files": [*sorted(path.name for path in directory.iterdir()), SUMMARY], "checksums": checksums}
    checksums[SUMMARY] = _compute_summary_checksum(json.loads(json.dumps({**summary, **manifest})))
    return manifest


def read_checksums(directory: Path) -> dict[str, str]:
    """Return the checksums by relative path; none if summary.json is missing, modified or not written by a run."""
    try:
        summary = json.loads((directory / SUMMARY).read_bytes())
        return summary["checksums"] if summary["checksums"][SUMMARY] == _compute_summary_checksum(summary) else {}
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return {}


def is_unmodified(directory: Path, name: str, checksums: dict[str, str]) -> bool:
    """Whether `directory / name` is a regular file that matches `checksums`, the result of `read_checksums`."""
    path = directory / name
    is_listed = name in checksums and path.is_file() and not path.is_symlink()
    return is_listed and (name == SUMMARY or compute_checksum(path) == checksums[name])


def is_output(path: Path) -> bool:
    """Whether `path` is an unmodified file at the top level of a run's output directory."""
    return is_unmodified(path.parent, path.name, read_checksums(path.parent))


def compute_checksum(path: Path) -> str:
    """Return the SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _compute_summary_checksum(summary: dict[str, Any]) -> str:
    """Return the SHA-256 of `summary` without its own entry under `checksums`."""
    checksums = {name: value for name, value in summary["checksums"].items() if name != SUMMARY}
    return hashlib.sha256(json.dumps({**summary, "checksums": checksums}, sort_keys=True).encode()).hexdigest()
