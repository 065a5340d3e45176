"""A result as HTML: a short view for notebooks, and a self-contained page."""

import base64
import functools
import gc
from collections.abc import Sequence
from typing import Any

import jinja2

from medoidkit.display import printable
from medoidkit.files.writing import atomically
from medoidkit.report import profile, text
from medoidkit.report.subject import Reported, ReportedChoice
from medoidkit.report.summary import summarise

_CLUSTERS = 500  # rows in the page's tables
_TEXT_WIDTH = 160  # characters of a user's text in a cell of the page...
_BRIEF_WIDTH = 60  # ...and of a notebook

_CAPTIONS = {
    "clusters": "The clusters themselves.",
    "map": "Items that are alike lie close together, as far as two dimensions allow. Diamonds are medoids.",
    "matrix": "Bright squares on the diagonal are tight clusters; those off it show clusters that are alike.",
    "silhouette": "Near 1, an item clearly belongs. Near 0 it lies between clusters; below 0 another suits it.",
    "choice": "The silhouette peaks where clusters are best separated. The cost always falls with k.",
}


@functools.cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(loader=jinja2.PackageLoader("medoidkit.report"), autoescape=True, trim_blocks=True)


def as_html(result: Reported) -> str:
    overview = _overview(summarise(result, text.CLUSTERS), _BRIEF_WIDTH)
    return _templates().get_template("brief.html").render(overview)


def write_report(
    result: Reported, path: Any, title: str = "", reading: Sequence[str] = (), choice: ReportedChoice | None = None
) -> None:
    """Write the page. `reading` says how the input was read, and `choice` how k was chosen."""
    summary = summarise(result, _CLUSTERS)
    options = [f"{name}={value}" for name, value in summary["options"].items() if value is not None]

    template = _templates().get_template("report.html")
    page = template.render(
        _overview(summary, _TEXT_WIDTH),
        profile=profile.as_table(result.at_hand),
        singles=int((result.sizes == 1).sum()),
        title=printable(title),
        reading=[printable(line) for line in reading],
        options=printable(", ".join(options), 1000),
        worst=_worst_table(summary),
        choice=text.choice_table(choice.rows, choice.k) if choice else None,
        choice_notes=choice.notes if choice else (),
        figures=_figures(result.at_hand, choice),
    )
    gc.collect()  # Matplotlib figures are reference cycles, which hold their pixel buffers and the plotted data
    with atomically(path) as file:
        file.write(page)


def _worst_table(summary: dict[str, Any]) -> text.Table:
    entries = summary["worst"]
    header = ["cluster", "distance", "id"]
    numeric = [True, True, False]
    rows = [[str(each["cluster"]), text.number(each["distance"]), printable(each["id"], 80)] for each in entries]

    cells = text.rows_table(entries, _TEXT_WIDTH)
    if cells:
        rows = [row + more[1:] for row, more in zip(rows, cells.rows)]
        return text.Table(header + cells.header[1:], rows, numeric + cells.numeric[1:])
    if any(each["item"] not in (None, "", each["id"]) for each in entries):
        rows = [[*row, printable(each["item"] or "", _TEXT_WIDTH)] for row, each in zip(rows, entries)]
        return text.Table([*header, "item"], rows, [*numeric, False])
    return text.Table(header, rows, numeric)


def _figures(result: Reported, choice: ReportedChoice | None) -> list[tuple[str, str, str]]:
    """The kind, the caption and the PNG, in base 64, of each plot that suits the result."""
    from medoidkit.report import plots

    figures = {"clusters": plots.plot_clusters(result)}
    if result.compares_items:
        sample = plots.draw_sample(result)
        for kind in plots.GENERAL:
            if kind != "silhouette" or result.k > 1:
                figures[kind] = plots.plot(result, kind, sample)
    if choice:
        figures["choice"] = choice.plot()

    return [
        (kind, _CAPTIONS[kind], base64.b64encode(plots.as_png(figure)).decode())
        for kind, figure in figures.items()
        if figure
    ]


def _overview(summary: dict[str, Any], width: int) -> dict[str, Any]:
    """What both templates show, with users' text cut to `width` characters."""
    shown = len(summary["clusters"])
    return {
        "summary": summary,
        "headline": text.headline(summary),
        "notes": list(map(printable, summary["notes"])),
        "clusters": text.cluster_table(summary, shown, width),
        "medoids": text.medoid_tables(summary["clusters"], width),
        "facts": text.fact_tables(summary),
        "more": summary["k"] - shown,
    }
