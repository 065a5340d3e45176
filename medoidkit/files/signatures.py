"""Identifies well-known formats by their first bytes, so that an unsupported one is refused by name."""

import re
from typing import NamedTuple


class Signature(NamedTuple):
    """A regular expression for the start of a format, and a hint for users. `suffixes`, if any, must match too."""

    name: str
    pattern: bytes
    hint: str
    suffixes: tuple[str, ...] = ()


_TABLE_HINT = "Save its table as CSV or Parquet."
_FASTA_HINT = "Convert it to FASTA."
_ARCHIVE_HINT = "Extract it, and pass one file or the directory."
_TEXT_HINT = "Save its text, and pass a directory of such files."

_ZIP_MEMBER = rb"(?s:(?=PK\x03\x04).*?PK\x03\x04.{26})"  # the local header before the name of any member

PARQUET = Signature("a Parquet file", rb"PAR1[\x00-\x1f]", _TABLE_HINT)
NPY = Signature("a NumPy .npy array", rb"\x93NUMPY", "Omit --format.")
WORKBOOK = Signature(
    "a workbook", rb"\xd0\xcf\x11\xe0\xa1\xb1|" + _ZIP_MEMBER + rb"(xl/|content\.xml|mimetype)", _TABLE_HINT
)

BINARY = (
    PARQUET,
    Signature("an OpenDocument or EPUB document", _ZIP_MEMBER + rb"mimetype.{12}(epub|.{23}(text|pres))", _TEXT_HINT),
    Signature("a Word or PowerPoint document", _ZIP_MEMBER + rb"(word|ppt)/", _TEXT_HINT),
    WORKBOOK,
    Signature("a NumPy .npz archive", _ZIP_MEMBER + rb"[ -~]*\.npy", "Save one of its arrays with numpy.save."),
    Signature("a zip archive of several files", rb"PK\x03\x04", _ARCHIVE_HINT),
    NPY,
    Signature("an HDF5 file", rb"\x89HDF", _TABLE_HINT),
    Signature("a NetCDF file", rb"CDF[\x01\x02\x05]", _TABLE_HINT),
    Signature("a Feather (Arrow) file", rb"ARROW1\0|FEA1[\x00-\x08]", _TABLE_HINT),
    Signature("an Avro file", rb"Obj\x01", _TABLE_HINT),
    Signature("an ORC file", rb"ORC[\x00-\x08\x11]|ORC\n.\n", _TABLE_HINT),
    Signature("an SQLite database", rb"SQLite format 3\0", _TABLE_HINT),
    Signature("a Python pickle", rb"\x80[\x04\x05]\x95|\x80[\x02\x03][\]}c(]", _TABLE_HINT),
    Signature("an R data file (RDS or RData)", rb"RD[XA][23]\n|X\n\0\0\0", _TABLE_HINT),
    Signature("a MATLAB file", rb"MATLAB \d\.\d MAT-file", _TABLE_HINT),
    Signature("an SPSS file", rb"\$FL[23]@", _TABLE_HINT),
    Signature("a Stata file", rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0", _TABLE_HINT),
    Signature("a SAS file", rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", _TABLE_HINT),
    Signature("a BAM or CRAM file", rb"BAM\x01|CRAM[\x01-\x04]", _FASTA_HINT),
    Signature("a PDF document", rb"%PDF-", _TEXT_HINT),
    Signature("a tar archive", rb"(?s:.{257})ustar[\0 ]", _ARCHIVE_HINT),
    Signature("a 7z or RAR archive", rb"7z\xbc\xaf|Rar!\x1a", _ARCHIVE_HINT),
)

_LINES_HINT = " To cluster its lines, use --format lines."

TEXT = (
    Signature("a Stockholm alignment", rb"# STOCKHOLM", _FASTA_HINT),
    Signature("a Clustal alignment", rb"CLUSTAL|(MUSCLE|PROBCONS|Kalign).*multiple sequence alignment", _FASTA_HINT),
    Signature("a PHYLIP alignment", rb"\d+ +\d+ *\n\S+ +[A-Za-z?-]{10}", _FASTA_HINT),
    Signature("an MSF alignment", rb"!![AN]A_MULTIPLE_ALIGNMENT|PileUp\n", _FASTA_HINT),
    Signature("a NEXUS file", rb"(?i:#NEXUS)", _FASTA_HINT),
    Signature("a GenBank file", rb"LOCUS {2,}\S", _FASTA_HINT),
    Signature("an EMBL or UniProt file", rb"ID {3}\S.*;", _FASTA_HINT),
    Signature("a SAM file", rb"@(HD\tVN|SQ\tSN):", _FASTA_HINT),
    Signature("a VCF file", rb"##fileformat=VCF", _TABLE_HINT),
    Signature("a GFF file", rb"##gff-version", _TABLE_HINT),
    Signature(
        "a Newick tree", rb"\(+[\w.|/-]+:\d[\d.eE-]*,|\([^\n]*\)[\w.:]{0,40};\s*\Z", "Save its distances as a matrix."
    ),
    Signature("an SDF or MOL file", rb"(.*\n){1,3}.*V[23]000 *\n", "Save its molecules as SMILES, one a line."),
    Signature(
        "a SMILES file with names",
        rb"(.*\n){0,3}\S+[ \t]+\S",
        "Keep only the SMILES column (awk '{print $1}'), or save it as CSV and select that column with --column.",
        suffixes=(".smi", ".smiles", ".ism", ".can", ".cxsmiles"),
    ),
    Signature("a Matrix Market file", rb"%%MatrixMarket", _TABLE_HINT),
    Signature("an SVMlight file", rb"[-+\d.]+( \d+:[-+\d.eE]+){3}", _TABLE_HINT),
    Signature("a Monash .tsf file", rb"(?i:(\s*[#@].*\n)*?\s*@(frequency|equallength) )", "Save it as a .ts file."),
    Signature("an ARFF file", rb"(?i:(\s*%.*\n)*+\s*@relation\s)", _TABLE_HINT),
    Signature(
        "an XML or HTML document", rb"(?i:<\?xml |<!doctype html|<html[ >]|<table[ >])", _TABLE_HINT + _LINES_HINT
    ),
    Signature("an RTF document", rb"\{\\rtf", _TEXT_HINT),
)


def find_signature(signatures: tuple[Signature, ...], prefix: bytes, suffix: str = "") -> Signature | None:
    """Return the first of `signatures` that matches the `prefix` of the content and the `suffix` of the file name."""
    candidates = [signature for signature in signatures if not signature.suffixes or suffix in signature.suffixes]
    return next((signature for signature in candidates if re.match(signature.pattern, prefix)), None)
