"""Tables of mixed columns, and the files that they come in."""

from medoidkit.plugin import Format, Kind, hookimpl


@hookimpl
def medoidkit_metrics() -> list[object]:
    from medoidkit_plugins.tables.gower import Gower

    return [Gower]


@hookimpl
def medoidkit_kinds() -> list[Kind]:
    from medoidkit_plugins.tables.kind import TableKind

    return [TableKind()]


@hookimpl
def medoidkit_formats() -> list[Format]:
    from medoidkit_plugins.tables.formats import Csv, Excel, Frame, JsonLines, Parquet, Tsv

    return [Frame(), Excel(), Parquet(), JsonLines(), Csv(), Tsv()]
