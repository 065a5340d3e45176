"""Genomes that are a file each, and how their files are told from samples of reads."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from medoidkit.plugin import Source, sample
from medoidkit_plugins.dna.letters import GENOME_LENGTH, are_nucleotides

if TYPE_CHECKING:  # sketching needs Numba, which reading any other file does not
    from medoidkit_plugins.dna.sketches import Sketch

# Of a file's k-mers. Contigs hardly overlap, while two sequences of one locus repeat up to half of them.
_LEAST_DISTINCT = 0.75
_JUDGING_SIZE = 4096  # entries of a sketch, which estimate that share to within 2%
_SHORTEST_SEGMENT = 2000  # the longest of a segmented genome; influenza's has 2,300 bases


class Assembly:
    """The genome in a FASTA file. It is read when it is needed, and only its sketch is kept."""

    def __init__(self, source: Source, parse: Callable[[Source], list[str]]) -> None:
        self.source = source.reopen()
        self._parse = parse
        self._sketches: dict[int, Sketch] = {}

    def __repr__(self) -> str:
        return f"Assembly({self.source.name!r})"

    def contigs(self) -> list[str]:
        """The sequences of the file."""
        return self._parse(self.source.reopen())

    def stored(self) -> bytes:
        """The file as it is, compressed or not. What came through a pipe is unpacked."""
        path = self.source.path
        return path.read_bytes() if path and path.is_file() else self.source.data

    def sketch(self, size: int) -> "Sketch":
        from medoidkit_plugins.dna.sketches import WINDOW, sketch_fasta

        if size not in self._sketches:
            text = self.source.reopen().utf8
            first_header = 0 if text.lstrip().startswith(b">") else text.find(b"\n>") + 1
            self._sketches[size] = sketch_fasta(text[first_header:], size)
        if not len(self._sketches[size].entries):
            raise self.source.error(f"it has no {WINDOW} known bases in a row, and so is no assembly. Leave it out.")
        return self._sketches[size]


def are_contigs(sequences: Sequence[str]) -> bool:
    """Whether these are the pieces of one genome: long, or segments of unlike lengths, and not alike."""
    if not sequences or not are_nucleotides(sample(sequences)):
        return False

    lengths = list(map(len, sequences))
    are_segments = max(lengths) >= max(_SHORTEST_SEGMENT, 2 * min(lengths)) and sum(lengths) >= GENOME_LENGTH
    if max(lengths) < GENOME_LENGTH and not are_segments:
        return False
    return len(sequences) == 1 or not are_alike(sequences)


def are_alike(sequences: Sequence[str]) -> bool:
    """Whether the sequences repeat one another, as reads of a locus and genomes of a species do."""
    from medoidkit_plugins.dna.sketches import WINDOW, StrayLetterError, sketch

    longest = sorted(sequences, key=len, reverse=True)[:200]
    try:
        apart = sum(sketch(each, _JUDGING_SIZE).kmers for each in longest if len(each) >= WINDOW)
        together = sketch("N".join(longest), _JUDGING_SIZE).kmers
    except StrayLetterError:  # the metric names it
        return False
    return together < _LEAST_DISTINCT * apart
