"""Strings and token lists."""

from medoidkit.plugin import Format, Kind, hookimpl


@hookimpl
def medoidkit_metrics() -> list[object]:
    from medoidkit_plugins.strings.metrics import Damerau, Hamming, Indel, JaroWinkler, Levenshtein, Osa, TokenSort

    return [Levenshtein, Osa, Damerau, Indel, Hamming, JaroWinkler, TokenSort]


@hookimpl
def medoidkit_kinds() -> list[Kind]:
    from medoidkit_plugins.strings.kinds import StringKind, TokenKind

    return [StringKind(), TokenKind()]


@hookimpl
def medoidkit_formats() -> list[Format]:
    from medoidkit_plugins.strings.formats import Lines

    return [Lines()]
