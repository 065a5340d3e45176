"""The commands' options and help. The work is imported only when a command runs, so that --help is instant."""

from collections.abc import Callable
from typing import Any

import click

from medoidkit.cli.reading import ReadingCommand
from medoidkit.errors import unknown


def _options(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


files_argument = click.argument("files", metavar="FILE...", nargs=-1, required=True)
force_option = click.option("--force", is_flag=True, help="Replace the -o file even if this command did not write it.")
parameter_option = click.option(
    "-p",
    "--param",
    "params",
    metavar="KEY=VALUE",
    multiple=True,
    help="An option of the metric; `medoidkit metrics NAME` lists them.",
)
metric_options = _options(
    click.option("--metric", metavar="NAME|FILE.py:FUNCTION", help="By default it follows from the data."),
    parameter_option,
)
running_options = _options(
    click.option("-j", "--jobs", "n_jobs", type=int, metavar="N", help="Cores to use; by default all."),
    click.option(
        "--memory",
        default="2GB",
        metavar="SIZE",
        show_default=True,
        help="The most for a matrix. Larger input is read in parts.",
    ),
    click.option("--cache", metavar="DIR", help="Keep finished blocks here, so that a run can resume."),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Compute on this Dask cluster, whose workers read large files."
    ),
    click.option("-q", "--quiet", is_flag=True, help="Print no progress and no notes."),
)


class _Commands(click.Group):
    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in self.commands and not args[0].startswith("-"):
            raise click.UsageError(unknown("command", args[0], self.commands), ctx)
        return super().resolve_command(ctx, args)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="medoidkit")
def medoidkit() -> None:
    """Pick the k real items that best represent a file of sequences, series, rows, documents or strings.

    \b
    Examples:
      medoidkit cluster reads.fasta.gz -k 20 -o out
      medoidkit cluster customers.csv -k 2..12 -o out --report
      medoidkit assign out next_month.csv
    """


@medoidkit.command(cls=ReadingCommand)
@files_argument
@click.option("-k", metavar="N|A..B", help="The number of medoids, or a range to choose it from.")
@click.option("--max-distance", type=float, metavar="R", help="Every item within R; with -k, outliers beyond.")
@click.option("--objective", default="sum", metavar="NAME", help="sum; max, the least worst distance; or silhouette.")
@click.option("--capacity", metavar="C|equal", help="The most that a cluster may weigh.")
@metric_options
@click.option(
    "--method",
    metavar="NAME",
    help="auto, pam, fasterpam, alternate, clara, clarans, sampled, exact; for a radius, leaders or cover.",
)
@click.option("--time-limit", type=float, metavar="SECONDS", help="For the method exact, which it implies.")
@click.option("--max-evaluations", type=int, metavar="N", help="For the method sampled, which it implies.")
@click.option("--candidates", metavar="FILE|columns", help="Choose the medoids among these, or a matrix's columns.")
@click.option("--keep", metavar="ID", multiple=True, help="An item that must be a medoid.")
@click.option("--exclude", metavar="ID", multiple=True, help="An item that may not be a medoid.")
@click.option("--stability", is_flag=True, help="With a range of k: how well clusters survive resampling.")
@click.option("--seed", type=int, default=0, metavar="N", help="The same seed gives the same result.")
@click.option("-o", "--output", metavar="DIR", help="Write the assignments, medoids, summary and model here.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
@click.option("--report", is_flag=True, help="Also write report.html, a page to send to a colleague.")
@running_options
def cluster(**options: Any) -> None:
    """Find the medoids of FILE: a file, several of one format, a folder, or - for standard input.

    \b
    Examples:
      medoidkit cluster names.txt -k 50
      medoidkit cluster *.fastq.gz -p normalized=true --max-distance 0.03 -o otus
      medoidkit cluster sales.csv --id shop --time day --value units -k 4 -p z_normalize=true
      medoidkit cluster roads.csv --metric precomputed -k 3 --method exact
    """
    from medoidkit.cli.cluster import run

    run(options)


@medoidkit.command(cls=ReadingCommand)
@click.argument("run_directory", metavar="DIR")
@files_argument
@click.option("-o", "--output", default="-", metavar="FILE", help="Write the CSV here instead of to standard output.")
@force_option
@click.option("--metric", metavar="FILE.py:FUNCTION", help="Your own function again, if the run used one.")
@running_options
def assign(**options: Any) -> None:
    """Assign the items of FILE to the medoids of a saved run.

    FILE is read as the run's own file was. The column `outlier` is true for an item that lies farther from its medoid
    than any fitted member did.

    \b
    Example:
      medoidkit assign out next_month.csv -o assigned.csv
    """
    from medoidkit.cli.assign import run

    run(options)


@medoidkit.command(cls=ReadingCommand)
@files_argument
@click.option("-o", "--output", metavar="FILE", required=True, help="A .npy or .csv file, or - for standard output.")
@force_option
@metric_options
@running_options
def distances(**options: Any) -> None:
    """Write the dissimilarity matrix of FILE.

    \b
    Example:
      medoidkit distances reads.fasta -o matrix.npy
    """
    from medoidkit.cli.distances import run

    run(options)


@medoidkit.command()
@click.argument("name", required=False)
def metrics(name: str | None) -> None:
    """List the installed metrics, or describe one.

    \b
    Example:
      medoidkit metrics dtw
    """
    from medoidkit.cli.metrics import describe, list_all

    if name:
        describe(name)
    else:
        list_all()


@medoidkit.command(cls=ReadingCommand)
@click.argument("metric")
@files_argument
@parameter_option
def check(**options: Any) -> None:
    """Test that METRIC keeps the laws on the items of FILE.

    \b
    Example:
      medoidkit check mine.py:overlap names.txt
    """
    from medoidkit.cli.metrics import check_laws

    check_laws(options)
