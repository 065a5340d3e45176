"""Types the text columns of a data frame with the table reader, so that a frame is compared as its CSV file is."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from medoidkit.files.table import cells, read_table
from medoidkit.files.table.frames import MemorySource
from medoidkit.files.table.identifiers import is_identifier
from medoidkit.plugin import Metric, as_table
from medoidkit.plugin.frames import SAMPLED

_SCALAR_TYPES = {str, int, float, type(None)}


class ParsedFrame(NamedTuple):
    """`layout` parses other frames in the same way. `changed` maps each column whose meaning changed to its type."""

    frame: Any
    layout: dict[str, Any]
    changed: dict[str, str]


def parse_text_columns(frame: Any, layout: Mapping[str, Any] | None = None) -> ParsedFrame:
    """Convert the text columns of a pandas frame, by the `layout` of an earlier call or else by inference.

    Identifiers stay as they are. A column of just "yes" and "no" keeps its spelling, which gives the same distances.
    """
    # The reader also checks a numeric column whose fitted values had a symbol: 0.5 may be 50% or 0.5%.
    symbols = (layout or {}).get("symbols") or {}
    candidates = [name for name in frame if layout is None or name in layout["types"]]
    names = [name for name in candidates if name in symbols or _is_text(frame[name])]
    if not names:
        return ParsedFrame(frame, {"types": {}}, {})

    table = read_table(MemorySource(frame[names].reset_index(drop=True)), {"layout": layout or {}})
    table.accepts_types = layout is None
    if layout is None:
        features = [
            name for name in names if not is_identifier(name, table.columns[name], is_first=False, is_alone=False)
        ]
        types = {name: table.type_of(name) for name in features}
        types |= {name: "categorical" for name in types if types[name] == "boolean" and _is_one_pair(frame[name])}
    else:
        types = {name: layout["types"][name] for name in names}

    parsed = frame.copy(deep=False)
    changed = {}
    for name, values in table.convert(types).items():
        parsed[name] = values
        if layout is None and (types[name] != "categorical" or len(values.categories) != frame[name].nunique()):
            changed[name] = types[name]
    schema = replace(table.schema, types=types, is_sampled=SAMPLED in frame.attrs)
    return ParsedFrame(parsed, schema.as_options()["layout"], changed)


def parse_fitted_frame(items: Any, metric: Metric) -> Any:
    """Return `items` as a pandas frame, with the text parsed if the fitted `metric` parses it."""
    frame = as_table(items)
    return parse_text_columns(frame, metric.state["layout"]).frame if getattr(metric, "parse_text", False) else frame


def _is_one_pair(column: Any) -> bool:
    """Whether a column of boolean words has one spelling for true and one for false."""
    return sorted(str(cells.TRUTHS.get(str(text).lower())) for text in column.dropna().unique()) == ["False", "True"]


def _is_text(column: Any) -> bool:
    """Whether a column holds strings, possibly among numbers and missing values."""
    import pandas as pd

    if column.dtype.kind not in "OU" or isinstance(column.dtype, pd.CategoricalDtype):
        return False
    inferred = pd.api.types.infer_dtype(column)
    if inferred not in ("mixed", "mixed-integer"):
        return bool(inferred == "string")
    cell_types = set(map(type, column))
    return str in cell_types and cell_types <= _SCALAR_TYPES
