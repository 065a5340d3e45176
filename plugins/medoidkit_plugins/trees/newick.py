"""The Newick format, and Newick trees in NEXUS files. Biopython parses the topology."""

import io
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from medoidkit.plugin import Dataset, Format, Source, atomically

if TYPE_CHECKING:  # `Tree` imports Numba, which no other format needs
    from medoidkit_plugins.trees.tree import Tree

_SUFFIXES = ".nwk", ".newick", ".tre", ".tree", ".treefile", ".contree", ".nhx", ".nw", ".dnd"
_NEWICK_START = re.compile(r"(\[[^\]]*\]\s*)*\(")
_NEWICK_END = re.compile(r"\)[^()\n]*;\s*\Z")
_NEXUS_START = re.compile(r"#NEXUS", re.IGNORECASE)
_NEXUS_TREES_BLOCK = re.compile(r"\bbegin\s+trees\b", re.IGNORECASE)
_NEXUS_COMMAND = re.compile(r"(?<=;)\s*(taxlabels|translate|u?tree)\s([^;]*)", re.IGNORECASE)

_QUOTED_LABEL_OR_COMMENT = re.compile(r"((?:'[^']*')+)|\[[^\]]*\]")
_UNQUOTED_LABEL = re.compile(r"[^\s()\[\]':;,]+")
_PLACEHOLDER = re.compile(r"\x00\d+\x00")  # replaces a quoted label; `Source.text` contains no NUL
_SPACE_AROUND_PUNCTUATION = re.compile(r"\s*([():;,])\s*")
_TRAILING_DECIMAL_POINT = re.compile(r"(:[-+]?\d+)\.(?!\d)")
# Syntax errors that Biopython accepts silently, by using part of the token as the label.
_SYNTAX_ERROR = re.compile(
    r":(?![-+]?\d*\.?\d+([eE][-+]?\d+)?([,);]|\Z))|[\s'\[\]]|[^(),]\x00\d+\x00|\x00\d+\x00[^():;,]"
)


class Newick(Format):
    name = "newick"
    rank = 72
    options = ("layout",)

    def claims(self, source: Source, options: Mapping[str, Any]) -> bool:
        if _NEXUS_START.match(source.head):
            return bool(_NEXUS_TREES_BLOCK.search(source.text))
        if not _NEWICK_START.match(source.head):
            return False

        has_signature = source.known_format is not None and "Newick" in source.known_format.name
        return has_signature or source.suffix in _SUFFIXES or bool(_NEWICK_END.search(source.text[-1000:]))

    def read(self, source: Source, **options: Any) -> Dataset:
        from medoidkit_plugins.trees.tree import tips_of

        if "layout" in options and not (_NEWICK_START.match(source.head) or _NEXUS_START.match(source.head)):
            names = [line for line in map(str.strip, source.text.split("\n")) if line]
            return Dataset(names, names, notes=[f"{len(names):,} names of tips"])

        tree, notes = _flatten_tree(*_parse_tree(source))
        _require_unique_names(source, tree.names)
        if not np.isfinite(tree.depths).all():
            raise source.error("a branch length is infinite. Correct it.")

        notes = [f"a tree of {len(tree.names):,} tips", *notes]
        return Dataset(tips_of(tree), tree.names, metric="patristic", notes=notes, source=tree)

    def write(self, dataset: Dataset, positions: np.ndarray, weights: np.ndarray, stem: Path) -> None:
        if dataset.source is None:
            with atomically(stem.with_suffix(".txt")) as file:
                file.writelines(f"{dataset.ids[position]}\n" for position in positions)
            return

        with atomically(stem.with_suffix(".nwk")) as file:
            file.write(_format_tree(dataset.source.pruned(np.sort(positions))))


def _parse_tree(source: Source) -> tuple[Any, dict[str, str]]:
    """Return the root clade of the file's only tree, and the tip name for each token that is not itself the name."""
    from Bio.Phylo import NewickIO

    text, labels = _mask_quoted_labels(source.text)
    if _NEXUS_START.match(source.head):
        trees, labels = _extract_nexus_trees(source, text, labels)
    else:
        trees = [tree for tree in text.split(";") if tree.strip()]
    if not trees:
        raise source.error("it contains no tree.")
    if len(trees) > 1:
        raise source.error(f"it contains {len(trees):,} trees. Pass a file with one, such as their consensus.")

    newick = _SPACE_AROUND_PUNCTUATION.sub(r"\1", trees[0].strip().replace("\n", ""))
    newick = _TRAILING_DECIMAL_POINT.sub(r"\1", newick)
    if error := _SYNTAX_ERROR.search(_PLACEHOLDER.sub("\x000\x00", newick)):
        context = error.string[max(0, error.start() - 20) : error.end() + 20]
        raise source.error(
            f"invalid Newick near {_PLACEHOLDER.sub('...', context)!r}. A branch length must be a number such as 0.5, "
            "and a name with a space, colon or bracket must be in single quotes."
        )

    try:
        return next(NewickIO.parse(io.StringIO(newick))).root, labels
    except NewickIO.NewickError as error:
        raise source.error(f"the Newick tree is incomplete ({str(error).rstrip('.')}). Get a complete copy.") from None


def _mask_quoted_labels(text: str) -> tuple[str, dict[str, str]]:
    """Remove comments and replace quoted labels by placeholders. Return the text and the label of each placeholder.

    Biopython treats a backslash in a quoted label as an escape character, which Newick does not have.
    """
    labels: dict[str, str] = {}

    def replace_match(match: re.Match[str]) -> str:
        if match[1] is None:
            return ""
        placeholder = f"\0{len(labels)}\0"
        labels[placeholder] = match[1][1:-1].replace("''", "'").replace("\n", "")
        return placeholder

    return _QUOTED_LABEL_OR_COMMENT.sub(replace_match, text), labels


def _extract_nexus_trees(source: Source, text: str, labels: dict[str, str]) -> tuple[list[str], dict[str, str]]:
    """Return the Newick string of each TREE command, and `labels` extended by the TRANSLATE table and taxon numbers."""
    trees = []
    taxa: list[str] = []
    translation: dict[str, str] = {}
    for command, arguments in _NEXUS_COMMAND.findall(text):
        if command.lower() == "taxlabels":
            taxa = [labels.get(token, token) for token in arguments.split()]
        elif command.lower() == "translate":
            entries = [[labels.get(token, token) for token in entry.split()] for entry in arguments.split(",")]
            if invalid := [entry for entry in entries if len(entry) not in (0, 2)]:
                raise source.error(
                    f"the TRANSLATE entry {' '.join(invalid[0])!r} is not a token followed by a name. Separate entries "
                    "by commas, and put a name with a space in single quotes."
                )
            translation.update((entry[0], entry[1]) for entry in entries if entry)
        else:
            trees.append(arguments.partition("=")[2])

    # A TRANSLATE token takes precedence over a taxon name, and a taxon name over a taxon number.
    names = {str(number): name for number, name in enumerate(taxa, 1)} | {name: name for name in taxa} | translation
    return trees, names | {placeholder: names.get(label, label) for placeholder, label in labels.items()}


def _flatten_tree(root: Any, labels: Mapping[str, str]) -> tuple["Tree", list[str]]:
    """Convert a clade to a `Tree`, with notes on replaced branch lengths. Iterative, because trees can be deep."""
    from medoidkit_plugins.trees.tree import Tree

    clades = [root]
    for clade in clades:
        clades.extend(clade.clades)
    lengths = [clade.branch_length for clade in clades[1:]]
    default_length = 1.0 if lengths.count(None) == len(lengths) else 0.0

    names = []
    depths = []
    joins = []
    stack = [(root, 0.0, 0.0)]  # a clade, its depth, and the depth of its common ancestor with the previous tip
    while stack:
        clade, depth, join = stack.pop()
        if not clade.clades:
            names.append(labels.get(clade.name, clade.name or ""))
            depths.append(depth)
            joins.append(join)

        for child in reversed(clade.clades):
            length = default_length if child.branch_length is None else max(child.branch_length, 0.0)
            stack.append((child, depth + length, join if child is clade.clades[0] else depth))

    return Tree(names, np.array(depths), np.array(joins[1:], float)), _format_length_notes(lengths)


def _format_length_notes(lengths: list[float | None]) -> list[str]:
    missing_count = lengths.count(None)
    negative_count = sum(length < 0 for length in lengths if length is not None)

    notes = []
    if missing_count == len(lengths):
        notes.append("it has no branch lengths, so each branch counts 1")
    elif missing_count:
        notes.append(f"taken as 0, for want of a length: {missing_count:,} of the branches")
    if negative_count:
        notes.append(f"taken as 0, for a negative length: {negative_count:,} of the branches")
    return notes


def _require_unique_names(source: Source, names: list[str]) -> None:
    if "" in names:
        raise source.error(f"tip number {names.index('') + 1:,} has no name. Name every tip.")

    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise source.error(f"{count:,} tips are named {name!r}. Give each a unique name.")


def _format_tree(tree: "Tree") -> str:
    """Serialize `tree` as Newick. Biopython's writer is recursive and fails on deep trees."""
    nodes = tree.nodes()
    n_tips = len(tree.names)
    if n_tips == 1:
        return f"({_quote_label(tree.names[0])}:0);\n"

    openings = Counter(nodes.first_tips[n_tips:])
    parts = []
    for node in nodes.postorder:
        if node >= n_tips:
            parts.append(")")
        else:
            separator = "," if node else ""
            parts.append(separator + "(" * openings[node] + _quote_label(tree.names[node]))

        if nodes.parents[node] != node:
            parts.append(f":{nodes.depths[node] - nodes.depths[nodes.parents[node]]:.12g}")
    return "".join(parts) + ";\n"


def _quote_label(name: str) -> str:
    if _UNQUOTED_LABEL.fullmatch(name):
        return name
    return "'" + name.replace("'", "''") + "'"
