"""The reading options of files that hold a table."""

from medoidkit.plugin.format import Option

ID = Option("id", "The column that names each item. COL is a name, or a number from 1.", metavar="COL")
IGNORE = Option("ignore", "A column to leave out.", metavar="COL", multiple=True)
VALUE = Option(
    "value", "A column of the series' values, or of a list of pairs' distances.", metavar="COL", multiple=True
)

CELL_OPTIONS = (
    Option("missing", "Another marker of a missing value.", metavar="TEXT", multiple=True),
    Option("header", "Whether the first row names the columns.", type=bool),
    Option("delimiter", "The separator of fields.", metavar="CHAR"),
    Option("decimal", "The decimal mark.", choices=(".", ",")),
    Option("dates", "The order in dates such as 01/02/2024.", choices=("dmy", "mdy"), for_matrices=False),
    Option("durations", "Whether 58:10 is hours:minutes or minutes:seconds.", choices=("hm", "ms"), for_matrices=False),
    Option("sheet", "The sheet of a workbook.", metavar="NAME"),
    Option("layout"),
)
"""How a file becomes rows and cells. Every format that is built on the table reader takes these."""

TABLE_OPTIONS = (
    ID,
    Option("weight", "The column of how many copies each row stands for.", metavar="COL"),
    IGNORE,
    Option("column", "Cluster the text of this column alone.", metavar="COL", for_matrices=False),
    Option(
        "types",
        "numeric, date, duration, boolean or categorical.",
        metavar="COL=TYPE",
        type=dict,
        flag="--type",
        for_matrices=False,
    ),
    Option(
        "pair", "A column of names in a list of pairs. Give it twice, the items first.", metavar="COL", multiple=True
    ),
    VALUE,
    Option("similarity", "Whether a matrix or a list of pairs holds similarities, as fractions or percent.", type=bool),
    Option("min_coverage", "The aligned fraction below which a pair is unreachable (0.5).", metavar="F", type=float),
    Option("candidates", choices=("columns",)),
    *CELL_OPTIONS,
    Option("metric"),
)
"""The options of a table whose rows are the items."""
