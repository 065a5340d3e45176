"""The records of a sequence file, and their conversion to items."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from medoidkit.plugin import Aligned

BATCH_SIZE = 512  # records that are processed together; their text fits in the CPU cache


@dataclass(frozen=True)
class Records:
    """The records of a FASTA or FASTQ file, by column.

    Attributes
    ----------
    headers, ids, sequences : list of str
        An id is the first word of its header.
    qualities : list of iterable of str
        Iterables that, chained, yield the quality string of each record. They may reread the file, because qualities
        are needed only to write medoids. Empty for FASTA.
    may_have_masks : bool
        False if the parser found no X in the sequences, which saves a search.
    """

    headers: list[str]
    ids: list[str]
    sequences: list[str]
    qualities: list[Iterable[str]]
    may_have_masks: bool = True

    @classmethod
    def from_headers(cls, headers: list[str], sequences: list[str], qualities: list[Iterable[str]]) -> "Records":
        ids = headers
        if find_characters(headers, " \t\xa0"):
            ids = [header and header.split(maxsplit=1)[0] for header in headers]
        return cls(headers, ids, sequences, qualities)

    @classmethod
    def concatenate(cls, partitions: Sequence["Records"]) -> "Records":
        return cls(
            [header for records in partitions for header in records.headers],
            [id for records in partitions for id in records.ids],
            [sequence for records in partitions for sequence in records.sequences],
            [qualities for records in partitions for qualities in records.qualities],
        )

    def select(self, indices: Iterable[int]) -> "Records":
        """Return the records at `indices`, with their qualities in memory."""
        indices = list(indices)
        selected = set(indices)
        all_qualities = itertools.chain.from_iterable(self.qualities)
        qualities = {index: quality for index, quality in enumerate(all_qualities) if index in selected}
        return Records(
            [self.headers[index] for index in indices],
            [self.ids[index] for index in indices],
            [self.sequences[index] for index in indices],
            [[qualities[index] for index in indices]] if qualities else [],
        )

    def remove_empty(self) -> tuple["Records", dict[int, str]]:
        """Return the records that have a sequence, and the ids of the others by index."""
        if all(self.sequences):
            return self, {}

        skipped = {index: self.ids[index] for index, sequence in enumerate(self.sequences) if not sequence}
        return self.select(index for index in range(len(self.ids)) if index not in skipped), skipped

    def convert_to_items(self, is_dna: bool) -> list[str]:
        """Return the sequences as they are compared. In DNA, X masks a base as N does."""
        if not is_dna:
            return list(map(_normalize_protein, self.sequences))
        if self.may_have_masks and find_characters(self.sequences, "Xx"):
            return [sequence.replace("X", "N").replace("x", "n") for sequence in self.sequences]
        return self.sequences


def find_characters(strings: list[str], characters: str) -> set[str]:
    """Return those of `characters` that occur in any of `strings`. Searching joined batches avoids a Python loop."""
    batches = ("".join(strings[start : start + BATCH_SIZE]) for start in range(0, len(strings), BATCH_SIZE))
    return {character for batch in batches for character in characters if character in batch}


def _normalize_protein(sequence: str) -> str:
    residues = sequence.upper().rstrip("*")
    return Aligned(residues) if "-" in residues else residues
