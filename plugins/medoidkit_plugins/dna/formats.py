"""FASTA and FASTQ files. A count in a header, as usearch or swarm write it, is the record's weight."""

import functools
import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from medoidkit.plugin import (
    Dataset,
    Files,
    Format,
    Option,
    Parts,
    Source,
    Spread,
    atomically,
    chained,
    cut_text,
    joined,
    sample,
    selected,
    short_names,
)
from medoidkit_plugins.dna.assemblies import Assembly, are_alike, are_contigs
from medoidkit_plugins.dna.folders import sequence_files, visible_files
from medoidkit_plugins.dna.headers import (
    infer_abundance_style,
    parse_abundances,
    remove_size_annotation,
    replace_id,
    scan_abundances,
    set_size_annotation,
)
from medoidkit_plugins.dna.kind import Outline, are_long
from medoidkit_plugins.dna.letters import are_nucleotides
from medoidkit_plugins.dna.notes import NUMERIC_SUFFIXES, on_mates, on_other_files, require_one_kind
from medoidkit_plugins.dna.parsing import find_fasta_boundary, find_fastq_boundary, parse_fasta, parse_fastq
from medoidkit_plugins.dna.parts import create_parts
from medoidkit_plugins.dna.records import Records

_ALIGNMENT_SUFFIXES = ".aln", ".afa", ".msa"
_SAMPLED_FILE_COUNT = 5  # files that are examined to distinguish assemblies from samples
_SAMPLED_BYTES = 1 << 24  # per file of a partitioned input; a bacterial genome is smaller
_EACH = Option("each", "What an item is: a file, as for assemblies, or a record.", choices=("file", "record"))
_SWARM_COUNTS = Option("swarm_counts", "The _N that ends each sequence id is its abundance, as in swarm.", type=bool)

# Comments and empty records, then a header and a sequence line, which may be in blocks of ten.
_FASTA_START = re.compile(
    r"(?:[;#].*\n\s*)*+(?:>.*\n\s*(?:[;#].*\n\s*)*+)++(?:[A-Za-z*.~?-]{10} )*[A-Za-z*.~?-]+[ \t]*(\n|$)"
)
# After free text, the first record must be unlike a quoted line that is followed by a word.
_FASTA_AFTER_TEXT = re.compile(r"(?:(?!>).*\n)++>.*\n\s*(?:[ACGTUNacgtun-]{8,}|[A-Z*-]{20,})[ \t]*(\n|$)")
_FASTQ_START = re.compile(r"@.*\n(?:[A-Za-z*.-]*[ \t]*\n)+\+")


def _detect_format(source: Source) -> str | None:
    """Return "fasta" or "fastq" if the content begins as that format does."""
    if _FASTQ_START.match(source.head):
        return "fastq"
    if _FASTA_START.match(source.head) or (_FASTA_AFTER_TEXT.match(source.head) and source.known_format is None):
        return "fasta"
    return None


class _SequenceFormat(Format):
    rank = 70
    reads_folders = True
    suffixes: ClassVar[tuple[str, ...]]

    def parse(self, source: Source) -> Records:
        raise NotImplementedError

    def find_boundary(self, lines: bytes) -> int:
        """Return the offset after the last record in `lines` that is known to be complete."""
        raise NotImplementedError

    def format_record(self, header: str, sequence: str, quality: str | None) -> str:
        """Return the text of one record."""
        raise NotImplementedError

    def choose_dna_metric(
        self, source: Source, outline: Outline, take_sample: Callable[[], list[str]], is_long: bool
    ) -> str:
        return "dna"

    def choose_metric_for_sequences(self, source: Source, sequences: list[str]) -> str:
        return "dna"

    def has_assembly_prefixes(self, sources: Sequence[Source], is_multifile: bool, options: Mapping[str, Any]) -> bool:
        """Whether each file is one item, judged from the first bytes of the files."""
        return False

    def claims(self, source: Source, options: Mapping[str, Any]) -> bool:
        if source.is_folder:
            return 2 * sum(file.size for file in self._list_files(source)) > _count_visible_bytes(source)
        if detected_format := _detect_format(source):
            return detected_format == self.name
        return source.suffix in self.suffixes and source.known_format is None

    def short_id(self, id: str) -> str:
        return remove_size_annotation(id)

    def _list_files(self, directory: Source) -> list[Source]:
        return sequence_files(directory, self.suffixes, lambda source: self.claims(source, {}))

    def _require_files(self, directory: Source) -> list[Source]:
        sources = self._list_files(directory)
        if not sources:
            raise directory.error(f"it contains no {self.name.upper()} file. Omit --format.")
        return sources

    def read(self, source: Source, **options: Any) -> Dataset:
        if not source.is_folder:
            return self._read_file(source, options)

        sources = self._require_files(source)
        dataset = self.read_several(sources, **options)
        return replace(dataset, notes=[*dataset.notes, *on_other_files(source, sources, self.name)])

    def parts(self, sources: Sequence[Source], size: int, spread: Spread, **options: Any) -> Parts | None:
        directory = sources[0] if sources[0].is_folder else None
        if directory:
            sources = self._require_files(directory)
        is_multifile = directory is not None or len(sources) > 1
        if self.has_assembly_prefixes(sources, is_multifile, options):
            return None

        pieces = cut_text(sources, size, spread, self.find_boundary)
        names = short_names(sources) if is_multifile else []
        choose_metric = functools.partial(self.choose_dna_metric, sources[0])
        parts = create_parts(sources, pieces, names, spread, self.parse, choose_metric, options.get("swarm_counts"))
        if directory:
            return replace(parts, notes=[*parts.notes, *on_other_files(directory, sources, self.name)])
        return parts

    def select(self, dataset: Dataset, positions: np.ndarray) -> Dataset:
        return replace(selected(dataset, positions), source=dataset.source.select(positions))

    def join(self, datasets: Sequence[Dataset]) -> Dataset:
        return replace(chained(datasets), source=Records.concatenate([dataset.source for dataset in datasets]))

    def read_several(self, sources: Sequence[Source], **options: Any) -> Dataset:
        """Read each file as one sample. `;size=` is removed from the ids, so that they are the same in every output."""
        datasets = [self._read_file(source.reopen(), options) for source in sources]
        names = short_names(sources)
        samples = [replace(dataset, ids=list(map(remove_size_annotation, dataset.ids))) for dataset in datasets]
        combined = joined(samples, names)

        nonempty = [(source, dataset) for source, dataset in zip(sources, datasets) if len(dataset)]
        proteins = [source for source, dataset in nonempty if dataset.metric == "levenshtein"]
        require_one_kind(proteins, len(nonempty))
        metric = None
        if nonempty:
            metric = "levenshtein" if proteins else self.choose_metric_for_sequences(sources[0], combined.items)

        notes = _format_sample_notes(combined, names, "protein" if proteins else "nucleotide")
        if all(NUMERIC_SUFFIXES in dataset.notes for _, dataset in nonempty):
            notes.append(NUMERIC_SUFFIXES)
        records = Records.concatenate([dataset.source for dataset in datasets])
        return replace(combined, metric=metric, notes=notes, source=records)

    def _read_file(self, source: Source, options: Mapping[str, Any]) -> Dataset:
        records, skipped = self.parse(source).remove_empty()
        is_dna = bool(records.sequences) and are_nucleotides(sample(records.sequences))
        items = records.convert_to_items(is_dna)

        abundances = scan_abundances(records.headers, records.ids)
        style = infer_abundance_style([abundances], options.get("swarm_counts")) if items else None
        weights = parse_abundances(records.headers, records.ids, style) if style else None

        notes = [f"{len(items):,} {'nucleotide' if is_dna else 'protein'} sequences"]
        if weights is not None:
            notes[0] += f", standing for {weights.sum():,.0f} by {style}"
        elif abundances.has_numeric_suffixes:
            notes.append(NUMERIC_SUFFIXES)
        if skipped:
            notes.append(
                f"skipped, as empty: {len(skipped):,} of the records, such as {next(iter(skipped.values()))!r}"
            )

        metric = self.choose_metric_for_sequences(source, items) if is_dna else "levenshtein"
        return Dataset(items, records.ids, weights, metric, notes, source=records, skipped=skipped)

    def write(self, dataset: Dataset, positions: np.ndarray, weights: np.ndarray, stem: Path) -> None:
        records = dataset.source.select(positions)
        qualities = itertools.chain.from_iterable(records.qualities)
        with atomically(stem.with_suffix(f".{self.name}")) as file:
            for position, weight, header in zip(positions, weights, records.headers):
                header = set_size_annotation(replace_id(header, dataset.ids[position]), weight)
                file.write(self.format_record(header, dataset.items[position], next(qualities, None)))


def _count_visible_bytes(directory: Source) -> int:
    return sum(path.stat().st_size for path in visible_files(directory))


def _format_sample_notes(dataset: Dataset, names: list[str], alphabet: str) -> list[str]:
    notes = [f"{len(dataset):,} {alphabet} sequences in {len(names):,} samples; each sequence is an item"]
    if dataset.weights is not None:
        notes.append(f"by the counts in their headers, they stand for {dataset.weights.sum():,.0f}")
    if dataset.skipped:
        notes.append(f"skipped, as empty: {len(dataset.skipped):,} of the records")
    return notes + on_mates(names)


def _is_single_assembly_allowed(options: Mapping[str, Any]) -> bool:
    """A single file is one item only with `each="file"`, or when it is assigned by a model of assemblies."""
    return options.get("each") == "file" or bool(options.get("layout", {}).get("assemblies"))


class Fasta(_SequenceFormat):
    name = "fasta"
    options = (_EACH, _SWARM_COUNTS, "layout")
    suffixes = ".fasta", ".fa", ".fna", ".faa", ".ffn", ".fas", ".fsa", ".afa"

    def parse(self, source: Source) -> Records:
        return parse_fasta(source)

    def find_boundary(self, lines: bytes) -> int:
        return find_fasta_boundary(lines)

    def format_record(self, header: str, sequence: str, quality: str | None) -> str:
        return f">{header}\n{sequence}\n"

    def choose_dna_metric(
        self, source: Source, outline: Outline, take_sample: Callable[[], list[str]], is_long: bool
    ) -> str:
        has_alignment_suffix = source.suffix in _ALIGNMENT_SUFFIXES and outline.length is not None
        if has_alignment_suffix or outline.is_aligned(take_sample):
            return "snp"
        return "genome" if is_long else "dna"

    def choose_metric_for_sequences(self, source: Source, sequences: list[str]) -> str:
        return self.choose_dna_metric(source, Outline.of(sequences), lambda: sample(sequences), are_long(sequences))

    def read(self, source: Source, **options: Any) -> Dataset:
        if not source.is_folder and _is_single_assembly_allowed(options) and self._are_assemblies([source], options):
            return self._read_assemblies([source])
        return super().read(source, **options)

    def has_assembly_prefixes(self, sources: Sequence[Source], is_multifile: bool, options: Mapping[str, Any]) -> bool:
        if not is_multifile and not _is_single_assembly_allowed(options):
            return False
        return self._are_assemblies(sources, options, lambda source: source.start(_SAMPLED_BYTES))

    def read_several(self, sources: Sequence[Source], **options: Any) -> Dataset:
        if self._are_assemblies(sources, options):
            return self._read_assemblies(sources)
        return super().read_several(sources, **options)

    def write(self, dataset: Dataset, positions: np.ndarray, weights: np.ndarray, stem: Path) -> None:
        if isinstance(dataset.source, Records):
            super().write(dataset, positions, weights, stem)
            return

        for position in positions:
            with atomically(stem / dataset.ids[position], "wb") as file:
                file.write(dataset.items[position].stored())

    def _are_assemblies(
        self,
        sources: Sequence[Source],
        options: Mapping[str, Any],
        open_sample: Callable[[Source], Source] = Source.reopen,
    ) -> bool:
        if "each" in options:
            return options["each"] == "file"

        assemblies = []
        samples = []
        for source in sample(list(sources), _SAMPLED_FILE_COUNT):
            reads = [read for read in self._read_contigs(open_sample(source)) if read]
            if are_contigs(reads):
                assemblies.append((len(reads), source))
            elif reads:
                samples.append((reads, source))
        if not samples:
            return bool(assemblies)

        # A file with one genome is the same item either way, and one with a single short contig may be an assembly.
        fragmented = [source for count, source in assemblies if count > 1]
        collections = [source for reads, source in samples if len(reads) > 1 and are_alike(reads)]
        if fragmented and collections:
            raise collections[0].error(
                f"its sequences are alike, as a sample's are, while {fragmented[0].name} looks like an assembly. "
                "Specify what an item is: --each file or --each record."
            )
        return len(assemblies) >= len(samples) and not collections

    def _read_assemblies(self, sources: Sequence[Source]) -> Dataset:
        items = [Assembly(source, self._read_contigs) for source in sources]
        summary = "an assembly" if len(items) == 1 else f"{len(items):,} assemblies"
        notes = [f"{summary}; each file is an item (for its sequences, use --each record)"]
        files = Files.of(short_names(sources), [1] * len(sources))
        ids = short_names(sources, suffixes=True)
        return Dataset(items, ids, None, "genome", notes, {"layout": {"assemblies": True}}, files=files)

    def _read_contigs(self, source: Source) -> list[str]:
        return parse_fasta(source).sequences


class Fastq(_SequenceFormat):
    name = "fastq"
    options = (_SWARM_COUNTS,)
    suffixes = ".fastq", ".fq"

    def parse(self, source: Source) -> Records:
        return parse_fastq(source)

    def find_boundary(self, lines: bytes) -> int:
        return find_fastq_boundary(lines)

    def format_record(self, header: str, sequence: str, quality: str | None) -> str:
        return f"@{header}\n{sequence}\n+\n{quality}\n"
