"""The conventions inferred from one file, by which later files are read."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from medoidkit.files.escaping import escaped, unescaped
from medoidkit.files.table.cells import fold_case

_VERSION = 3


@dataclass
class Schema:
    """How a table was read. A saved model keeps it as plain data, in the reading option `layout`.

    Attributes
    ----------
    header : bool or None
        Whether the first row named the columns.
    delimiter : str or None
    decimal : {".", ","} or None
    dates : {"dmy", "mdy"} or None
    first_year : int or None
        The start of the hundred years in which two-digit years lie.
    gaps : list of str
        The missing markers that numbers used, and that therefore apply to text too. In lower case.
    types : dict or None
        The type of each column that is compared. None if the rows were not the items.
    spellings : dict
        For each column of categories, the usual spelling of each category.
    units : dict
        The unit of each column whose numbers were written with one.
    symbols : dict or None
        The currency or percent sign of each column that had one. None if signs are not checked.
    durations : dict or None
        For each column with cells such as 58:10, their format: "hm" or "ms". None means "hm" for all.
    is_sampled : bool
        Whether `spellings` come from a sample. Other categories of those columns are then case-folded.
    id, weight, column : str or None
        The columns that had these roles.
    columns : list of str or None
        For a distance matrix, the names of its candidates.
    pair : list of str or None
        For a list of pairs, the columns of the items, the candidates and the values.
    similarity : float or None
        If those values were similarities, that of identical things: 1 or 100.
    min_coverage : float or None
        For a list of pairs, the minimum aligned fraction. None if neither coverage nor bit scores were used.
    is_square : bool
        Whether the candidates were the items themselves.
    version : int
        Of the reading rules. The properties below say which rules a version has.
    """

    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    dates: str | None = None
    first_year: int | None = None
    gaps: list[str] = field(default_factory=list)
    types: dict[str, str] | None = None
    spellings: dict[str, dict[str, str]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    symbols: dict[str, str] | None = field(default_factory=dict)
    durations: dict[str, str] | None = field(default_factory=dict)
    is_sampled: bool = False
    id: str | None = None
    weight: str | None = None
    column: str | None = None
    columns: list[str] | None = None
    pair: list[str] | None = None
    similarity: float | None = None
    min_coverage: float | None = None
    is_square: bool = True
    version: int = _VERSION

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Schema":
        """The schema in these reading options. It is empty if they come from no earlier table."""
        names = {attribute.name for attribute in fields(cls)}
        stored = {name: value for name, value in options.get("layout", {}).items() if name in names}
        return cls(**_migrate(stored)) if stored else cls()

    def as_options(self) -> dict[str, Any]:
        """The reading options that hold this schema, for `Dataset.options`."""
        return {"layout": asdict(self)}

    @property
    def known_names(self) -> list[str]:
        """The columns that a later file is expected to have."""
        return [*(self.types or ()), *(self.pair or ()), *listed(self.column)]

    @property
    def normalizes_text(self) -> bool:
        """Whether cells lose the apostrophes that escape formulas, categories are trimmed, and lists are parsed."""
        return self.version >= 2

    @property
    def reads_excel_serials(self) -> bool:
        """Whether five-digit numbers in a column of dates are days since 1899-12-30."""
        return self.version >= 3


def _migrate(stored: dict[str, Any]) -> dict[str, Any]:
    """Add the fields with which a schema of an earlier version reads files as it did."""
    if "version" not in stored:  # version 1 wrote `+ve` and `'+ve` alike, so either means the category that it knows
        spellings = {
            name: {fold_case(form(text)): text for text in known.values() for form in (escaped, unescaped)} | known
            for name, known in stored.get("spellings", {}).items()
        }
        stored |= {"version": 1, "first_year": 1969, "spellings": spellings}
    return stored if stored["version"] >= 3 else stored | {"symbols": None, "durations": None}


def listed(value: Any) -> list[Any]:
    """An option that takes one value or several, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]
