"""Partitioned sequence files. Each partition is scanned once, and per-file settings are inferred from the scans."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from medoidkit.plugin import (
    Dataset,
    IdSurvey,
    InputError,
    Part,
    Parts,
    Piece,
    Renaming,
    Source,
    Spread,
    renamings,
    sample,
)
from medoidkit_plugins.dna import headers, notes
from medoidkit_plugins.dna.kind import Outline, are_long
from medoidkit_plugins.dna.letters import are_nucleotides
from medoidkit_plugins.dna.records import Records

Parser = Callable[[Source], Records]

_SAMPLE_SIZE = 200  # the default of `sample`


@dataclass(frozen=True)
class _Scan:
    """The statistics of one partition."""

    piece: Piece
    item_count: int
    skipped_count: int
    is_dna: bool
    is_long: bool
    outline: Outline
    abundances: headers.AbundanceScan
    ids: IdSurvey | None


@dataclass(frozen=True)
class _FileSettings:
    """How the partitions of one file are read. `has_weights` is also true if only another file has abundances."""

    is_dna: bool
    abundance_style: str | None
    has_weights: bool
    metric: str
    is_sample: bool


def create_parts(
    sources: Sequence[Source],
    pieces: Sequence[Piece],
    sample_names: Sequence[str],
    spread: Spread,
    parse: Parser,
    choose_dna_metric: Callable[[Outline, Callable[[], list[str]], bool], str],
    swarm_counts: bool | None,
) -> Parts:
    """Return a `Part` for each of `pieces`. If there are `sample_names`, each file is one sample."""
    all_scans = spread(functools.partial(_scan_piece, parse, bool(sample_names)), pieces)
    for scan in all_scans:
        if isinstance(scan, InputError):
            raise scan
    scans = [scan for scan in all_scans if scan.item_count]
    if not scans:
        return Parts([], [source.name for source in sources])

    scans_by_file: dict[int, list[_Scan]] = {}
    for scan in scans:
        scans_by_file.setdefault(scan.piece.file, []).append(scan)
    styles = {
        file: headers.infer_abundance_style([scan.abundances for scan in file_scans], swarm_counts)
        for file, file_scans in scans_by_file.items()
    }

    # Where partitions disagree, the sample that an in-memory read would take decides.
    take_sample = functools.partial(_sample_sequences, spread, parse)
    proteins = []
    for file, file_scans in scans_by_file.items():
        verdicts = {scan.is_dna for scan in file_scans}
        if not (verdicts.pop() if len(verdicts) == 1 else are_nucleotides(take_sample(file_scans))):
            proteins.append(sources[file])
    notes.require_one_kind(proteins, len(scans_by_file))

    metric = "levenshtein"
    if not proteins:
        verdicts = {scan.is_long for scan in scans}
        is_long = verdicts.pop() if len(verdicts) == 1 else are_long(take_sample(scans))
        outline = Outline.merged([scan.outline for scan in scans])
        metric = choose_dna_metric(outline, functools.partial(take_sample, scans), is_long)

    renames = [Renaming()] * len(pieces)
    if sample_names:
        renames = renamings([scan.ids for scan in all_scans], [piece.file for piece in pieces], sample_names)

    has_weights = any(styles.values())
    parts = []
    for piece, rename in zip(pieces, renames):
        settings = _FileSettings(not proteins, styles.get(piece.file), has_weights, metric, bool(sample_names))
        parts.append(Part(piece.file, functools.partial(_read_piece, parse, piece, settings, rename)))
    file_names = [source.name for source in sources]
    return Parts(parts, file_names, sample_names, _format_notes(all_scans, sample_names, not proteins, styles))


def _scan_piece(parse: Parser, is_sample: bool, piece: Piece) -> _Scan | InputError:
    """An error is returned and not raised, so that the first one in input order is reported."""
    try:
        records, skipped = parse(piece.source()).remove_empty()
    except InputError as error:
        return error

    sequences = records.sequences
    return _Scan(
        piece,
        item_count=len(sequences),
        skipped_count=len(skipped),
        is_dna=bool(sequences) and are_nucleotides(sample(sequences)),
        is_long=bool(sequences) and are_long(sequences),
        outline=Outline.of(sequences),
        abundances=headers.scan_abundances(records.headers, records.ids),
        ids=IdSurvey.of(list(map(headers.remove_size_annotation, records.ids))) if is_sample else None,
    )


def _sample_sequences(spread: Spread, parse: Parser, scans: list[_Scan]) -> list[str]:
    """Return what `sample` would take from the concatenated sequences of these partitions."""
    stride = math.ceil(sum(scan.item_count for scan in scans) / _SAMPLE_SIZE)
    jobs = []
    offset = 0
    for scan in scans:
        if indices := range(-offset % stride, scan.item_count, stride):
            jobs.append((scan.piece, indices))
        offset += scan.item_count
    return [sequence for sequences in spread(functools.partial(_read_sequences, parse), jobs) for sequence in sequences]


def _read_sequences(parse: Parser, job: tuple[Piece, range]) -> list[str]:
    piece, indices = job
    records, _ = parse(piece.source()).remove_empty()
    return records.select(indices).convert_to_items(is_dna=True)


def _read_piece(parse: Parser, piece: Piece, settings: _FileSettings, rename: Renaming) -> Dataset:
    records, skipped = parse(piece.source()).remove_empty()
    weights = None
    if settings.has_weights:
        weights = headers.parse_abundances(records.headers, records.ids, settings.abundance_style)

    ids = list(map(headers.remove_size_annotation, records.ids)) if settings.is_sample else records.ids
    items = records.convert_to_items(settings.is_dna)
    return Dataset(items, rename(ids), weights, settings.metric, source=records, skipped=skipped)


def _format_notes(
    scans: list[_Scan], sample_names: Sequence[str], is_dna: bool, styles: dict[int, str | None]
) -> list[str]:
    lines = [f"{'nucleotide' if is_dna else 'protein'} sequences"]
    if sample_names:
        lines[0] += f" in {len(sample_names):,} samples; each sequence is an item"

    if used_styles := sorted(set(filter(None, styles.values()))):
        lines.append(f"weighted by {' and by '.join(used_styles)}")
    elif all(scan.abundances.has_numeric_suffixes for scan in scans):
        lines.append(notes.NUMERIC_SUFFIXES)

    if skipped_count := sum(scan.skipped_count for scan in scans):
        lines.append(f"skipped, as empty: {skipped_count:,} of the records")
    return lines + notes.on_mates(sample_names)
