"""-o never replaces a user's file, and a directory with a summary.json is complete."""

import itertools
import json
import logging
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import medoidkit as mk
from medoidkit.cli.output_directory import OutputDirectory
from medoidkit.files.manifest import build_manifest
from medoidkit.files.writing import atomically
from tests.support.running import python

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs modes, locks and fork")


@pytest.fixture(autouse=True)
def inputs(command):
    Path("w.txt").write_text("cat\ncot\ncut\nhorse\nhouse\nŁódź\n", "utf-8")
    Path("docs").mkdir()
    for name, text in {"a.txt": "red apple pie", "b.txt": "red apple tart", "c.txt": "blue sea boat"}.items():
        Path("docs", name).write_text(text)


def read_files(directory):
    files = (path for path in Path(directory).rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


def assert_refused(command, monkeypatch, name, *arguments):
    before = read_files("out")
    with monkeypatch.context() as patch:
        patch.setattr("medoidkit.cli.cluster.cluster", lambda *_, **__: pytest.fail("the work began"))
        assert name in command("cluster", *arguments, "-k", 2, "-o", "out", fails=True).err
    assert read_files("out") == before


@pytest.mark.parametrize("name", ["summary.json", "medoids.txt", "assignments.csv", "report.html", "model.medoidkit"])
def test_a_users_own_file_is_refused(command, monkeypatch, name):
    Path("out").mkdir()
    Path("out", name).write_text(json.dumps({"files": [name]}))
    assert_refused(command, monkeypatch, name, "w.txt", "--report")


def test_other_files_are_left_alone(command):
    Path("out").mkdir()
    theirs = {"medoids.py": b"x", "report.html": b"y", "notes.txt": b"z", ".mine.part": b"w"}
    for name, content in theirs.items():
        Path("out", name).write_bytes(content)
    for source in "w.txt", "docs", "w.txt":
        command("cluster", source, "-k", 2, "-o", "out")
    assert read_files("out").items() >= theirs.items() and not Path("out/medoids").exists()


@pytest.mark.parametrize("name", ["medoids/c.txt", "medoids/note.txt", "assignments.csv", "summary.json"])
def test_an_edit_is_refused(command, monkeypatch, name):
    command("cluster", "docs", "-k", 3, "-o", "out")
    summary = json.loads(Path("out/summary.json").read_text())
    Path("out", name).write_text(json.dumps(summary | {"remark": "mine"}))
    assert_refused(command, monkeypatch, name, "docs")
    assert_refused(command, monkeypatch, name, "w.txt")


def test_a_summary_without_checksums_is_a_users_file(command, monkeypatch):
    command("cluster", "docs", "-k", 2, "-o", "out")
    summary = json.loads(Path("out/summary.json").read_text())
    del summary["checksums"]
    Path("out/summary.json").write_text(json.dumps(summary))
    assert_refused(command, monkeypatch, "summary.json", "docs")


@pytest.mark.parametrize(
    "arguments, name",
    [
        ("cluster - -k 1 -o out", "out/medoids.txt"),
        ("assign out - -o w.txt", "w.txt"),
        ("distances - -o w.csv", "w.csv"),
        ("assign out w.txt -o out/assignments.csv", "out/assignments.csv"),
        ("distances w.txt -o out/assignments.csv", "out/assignments.csv"),
    ],
)
def test_standard_input_and_saved_runs_are_not_overwritten(command, monkeypatch, arguments, name):
    command("cluster", "w.txt", "-k", 2, "-o", "out")
    shutil.copy("w.txt", "w.csv")
    before = read_files(".")
    with Path(name).open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert "would overwrite" in command(*arguments.split(), fails=True).err
    assert read_files(".") == before


def test_modes_are_kept(command):
    runs = "cluster docs -k 3 -o out", "assign out docs -o a.csv", "distances docs -o d.npy"
    modes = {
        "out/summary.json": 0o600,
        "out/medoids/a.txt": 0o640,
        "out/medoids": 0o700,
        "a.csv": 0o600,
        "d.npy": 0o660,
    }
    for run in runs:
        command(*run.split())
    for name, mode in modes.items():
        Path(name).chmod(mode)
    for run in runs:
        command(*run.split())
    assert {name: Path(name).stat().st_mode & 0o777 for name in modes} == modes


def write_run(label, names):
    with OutputDirectory("out").stage_outputs() as staging_directory:
        for name in names:
            with atomically(staging_directory / name) as file:
                file.write(label)
        summary = {"metric": label} | build_manifest({"metric": label}, staging_directory)
        (staging_directory / "summary.json").write_text(json.dumps(summary))


def verify_run():
    files = {name: content for name, content in read_files("out").items() if not name.startswith(".")}
    summary = json.loads(files.pop("summary.json"))
    assert files == {name: summary["metric"].encode() for name in summary["checksums"] if name != "summary.json"}
    return summary["metric"]


def is_killed_at(step, work):
    """Do the work in a child, which dies just before its step-th change to the file system."""
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, 9)
        return code == 9

    steps = itertools.count()

    def die(event, arguments):
        if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir") and next(steps) == step:
            os._exit(9)

    try:
        sys.addaudithook(die)
        work()
        os._exit(0)
    finally:
        os._exit(1)


DOCUMENTS = "assignments.csv", "medoids/a", "medoids/b", "report.html"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("names", [("assignments.csv", "medoids.txt"), ("assignments.csv", "medoids/c")])
def test_a_directory_with_a_summary_is_complete_after_a_kill_at_any_step(names):
    surviving_runs = set()
    for step in itertools.count():
        shutil.rmtree("out", ignore_errors=True)
        write_run("old", DOCUMENTS)
        if not is_killed_at(step, lambda: write_run("new", names)):
            break
        if Path("out/summary.json").exists():
            surviving_runs.add(verify_run())
    assert surviving_runs == {"old", "new"}


def test_concurrent_runs_do_not_mix_their_files():
    def run(number):
        OutputDirectory("out").require_replaceable(["assignments.csv", "summary.json"])
        write_run(str(number), DOCUMENTS if number % 2 else ["assignments.csv", "medoids.txt"])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(run, range(40)))
    assert verify_run().isdecimal()
    assert list(Path().rglob(".*")) == []


def test_a_file_created_during_the_run_is_not_replaced():
    with pytest.raises(mk.InputError, match="assignments"), OutputDirectory("out").stage_outputs() as staging_directory:
        (staging_directory / "assignments.csv").write_text("output")
        Path("out").mkdir()
        Path("out/assignments.csv").write_text("mine")
    assert read_files("out") == {"assignments.csv": b"mine"}


def test_new_outputs_have_the_default_permissions(command):
    command("cluster", "w.txt", "-k", 2, "-o", "out")
    assert Path("out").stat().st_mode == Path("docs").stat().st_mode
    assert Path("out/summary.json").stat().st_mode == Path("w.txt").stat().st_mode


FILE_COMMANDS = ["assign out w.txt -o result.csv", "distances w.txt -o result.csv", "distances w.txt -o result.npy"]


def write_users_matrix(path):
    """Write a matrix with the same layout and ids as the output of `distances w.txt`."""
    ids = Path("w.txt").read_text("utf-8").split()
    matrix = 1 - np.eye(len(ids))
    if path.suffix == ".npy":
        np.save(path, matrix)
    else:
        pd.DataFrame(matrix, ids, ids).to_csv(path)


@pytest.mark.parametrize("follows_an_output", [False, True])
@pytest.mark.parametrize("arguments", FILE_COMMANDS)
def test_a_users_file_is_replaced_only_with_force(command, arguments, follows_an_output):
    command("cluster", "w.txt", "-k", 2, "-o", "out")
    path = Path(arguments.split()[-1])
    if follows_an_output:
        command(*arguments.split())
    write_users_matrix(path)
    content = path.read_bytes()

    assert "--force" in command(*arguments.split(), fails=True).err
    assert path.read_bytes() == content
    command(*arguments.split(), "--force")
    assert path.read_bytes() != content


@pytest.mark.parametrize("arguments", FILE_COMMANDS)
def test_an_earlier_output_or_an_empty_file_is_replaced(command, arguments):
    command("cluster", "w.txt", "-k", 2, "-o", "out")
    path = Path(arguments.split()[-1])
    path.touch()
    command(*arguments.split())
    content = path.read_bytes()
    Path("w.txt").write_text("dog\ndig\n")
    command(*arguments.split())
    assert path.read_bytes() != content


@pytest.mark.parametrize("first, second", list(itertools.permutations(FILE_COMMANDS[:2])))
def test_the_output_of_another_command_is_not_replaced(command, first, second):
    command("cluster", "w.txt", "-k", 2, "-o", "out")
    command(*first.split())
    assert "--force" in command(*second.split(), fails=True).err


@pytest.mark.parametrize("output", ["w.txt", "out/assignments.csv"])
def test_force_does_not_replace_an_input_or_a_saved_run(command, output):
    command("cluster", "w.txt", "-k", 2, "-o", "out")
    assert "would overwrite" in command("assign", "out", "w.txt", "-o", output, "--force", fails=True).err


@pytest.mark.parametrize("arguments", [*FILE_COMMANDS, "cluster w.txt -k 2 -o result"])
def test_a_failed_write_names_the_path_and_leaves_no_file(command, arguments):
    import resource

    command("cluster", "w.txt", "-k", 2, "-o", "out")
    command("distances", "w.txt", "-o", "-")  # compiles the kernels before the limit applies
    before = read_files(".")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40, limits[1]))
    try:
        error = command(*arguments.split(), fails=True).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"File too large: '{arguments.split()[-1]}'" in error
    assert read_files(".") == before


@pytest.mark.parametrize(
    "arguments",
    [
        "cluster t.csv --id id -k 2",
        "cluster t.csv --column id -k 2",
        "assign out t.csv",
        "distances t.csv --id id -o -",
        "distances t.csv --id id --metric gower -o -",
    ],
)
def test_control_characters_are_escaped_on_a_terminal(command, monkeypatch, arguments):
    Path("t.csv").write_text("id,x\x1b[1m,y\n\x1b]0;title\x07a,1,u\x1b[2J\n\x9b31mb,2,v\nc,9,v\n", "utf-8")
    command("cluster", "t.csv", "--id", "id", "-k", 2, "-o", "out")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    ran = command(*arguments.split())
    assert "\\x1b" in ran.out
    assert set("\x1b\x07\x9b").isdisjoint(ran.out + ran.err)


def test_control_characters_are_escaped_in_logged_notes_and_usage_errors(command, caplog):
    assert "\\x1b" in command("metrics", "dtw", "\x1b]0;title\x07", fails=True).err
    logging.getLogger("medoidkit").disabled = False
    logging.getLogger("medoidkit").warning("column %s", "\x1b[2J")
    assert caplog.messages == ["column \\x1b[2J"]


def test_ids_are_not_escaped_in_a_pipe(command):
    Path("w.txt").write_text("\x1b[31mred\nblue\n")
    assert "\x1b[31mred" in command("distances", "w.txt", "-o", "-").out


def test_standard_output_is_utf8(command):
    command("cluster", "w.txt", "-k", 6, "-o", "out")
    for arguments in "assign out w.txt", "distances w.txt -o -", "cluster w.txt -k 6":
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        assert "Łódź" in python("-m", "medoidkit", *arguments.split(), "-q", env=environment, encoding="utf-8").stdout


def test_a_tilde_is_the_home_directory(command, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir("docs")
    (tmp_path / "mine.py").write_text("def gap(a, b):\n    return abs(len(a) - len(b))\n")
    own = "--metric", "~/mine.py:gap"

    command("cluster", "~/w.txt", "-k", 2, "-o", "~/out", "--cache", "~/cache", "--report", *own)
    command("assign", "~/out", "~/w.txt", "-o", "~/a.csv", *own)
    command("distances", "~/w.txt", "-o", "~/D.npy")
    mk.cluster(mk.read("~/D.npy", metric="precomputed"), 2, metric="precomputed").save("~/model")
    assert len(mk.load("~/model").medoid_ids) == 2 and len(mk.read("~/docs")) == 3
    assert (tmp_path / "a.csv").exists() and not Path("~").exists()
    assert "would overwrite" in command("assign", "~/out", "~/w.txt", "-o", "~/w.txt", *own, fails=True).err
