"""Users' text made safe to show, and the colour of each cluster."""

import unicodedata

_COLOURS = "#0b6e99", "#d9730d", "#2b8a3e", "#c92a2a", "#7048e8", "#8d6e63", "#d6336c", "#5c677d", "#a68a00", "#0ca6a6"
_HIDDEN = "Cc", "Cs", "Zl", "Zp"
_REORDERING = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def printable(text: object, width: int | None = None) -> str:
    """One line of at most `width` characters, with control characters spelt out, so that no terminal obeys them."""
    line = str(text) if width is None else " ".join(str(text)[: 4 * width].split())
    if not line.isprintable():
        line = "".join(ascii(c)[1:-1] if unicodedata.category(c) in _HIDDEN or c in _REORDERING else c for c in line)
    return line if width is None or len(line) <= width else line[: width - 3] + "..."


def escape_lines(text: str) -> str:
    """Return `text` with all control characters escaped except the line feed."""
    return "\n".join(map(printable, text.split("\n")))


def plot_label(text: object, width: int = 30) -> str:
    """Text that matplotlib draws as it is, not as a formula."""
    return printable(text, width).replace("$", r"\$")


def colour(cluster: int) -> str:
    return _COLOURS[cluster % len(_COLOURS)]
