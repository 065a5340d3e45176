"""The reading options of series in a table."""

from medoidkit.plugin import Option
from medoidkit.plugin.table_options import CELL_OPTIONS, ID, IGNORE, VALUE

PERIOD_OPTIONS = (
    Option(
        "keep_peak",
        "Keep the period with this column's highest value as a medoid.",
        metavar="COL",
        multiple=True,
        remembered=False,
    ),
    Option("rescale", "Scale the typical periods so that they keep each column's total.", type=bool, remembered=False),
    Option("skip_sparse", "Leave out the periods that are nearly all gaps.", type=bool),
)
"""Those that need `period`."""

SERIES_OPTIONS = (
    Option(
        "time",
        "Read series: one a column or, with --id, one for each id. Repeat it for a date column and an hour column.",
        metavar="COL",
        multiple=True,
        for_matrices=False,
    ),
    Option("period", "Cut the series into periods: day, week, 6h or a number of steps.", metavar="LENGTH"),
    *PERIOD_OPTIONS,
    Option("check_sentinels", "Reject missing-value codes such as -999 in series. On by default.", type=bool),
    VALUE,
    ID,
    IGNORE,
    *CELL_OPTIONS,
)
