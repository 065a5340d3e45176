"""The table reader: from a file to named, typed columns. Public, for plugins.

Arrow, calamine and `json` parse a container (`delimited`, `workbooks`, `parquet`, `json_rows`, `frames`) into a
`Table`. `layout`, `header`, `footer` and `totals` decide where its rows start and end, and `conversion` types its
columns. `roles` and `records` make a dataset of it, and a `Schema` keeps what was inferred. `partitions` reads a table
that exceeds memory by the schema of a sample.
"""

from medoidkit.files.table.containers import container_of, read_table
from medoidkit.files.table.schema import Schema, listed
from medoidkit.files.table.table import Table
from medoidkit.files.table.times import Times

__all__ = ["Schema", "Table", "Times", "container_of", "listed", "read_table"]
