"""What reading a file gives."""

from msgspec import Struct

# What the names of the columns that a summary adds to a record begin with.
OURS = "duely_"


class Record(Struct, gc=False):
    # Exact JSON, in UTF-8.
    text: bytes
    # Its row as a spreadsheet numbers it, or its line in JSON Lines.
    row: int | None = None
    # From a summary: the name of the record that it was, and whether that succeeded, was reversed or needs review.
    origin: str | None = None
    settled: bool = False
    again: bool = False  # a person asks for this reversed record to be paid again


class Findings(Struct):
    """About the file as a whole. It is complete once the last record has been read."""

    columns: list[str] | None = None
    delimiter: str | None = None
    warnings: dict[str, str] = {}
