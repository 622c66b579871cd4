"""One reader for each kind of file: `read(file: BinaryIO) -> Iterator[bytes]`.

A reader yields each record as JSON text within the limits of `duely_chassis.json_text`, in constant memory. It reads
to the end of the file, and raises `Unreadable` at the first fault.
"""


class Unreadable(Exception):
    """The place and the cause, in words for the partner who sent the file."""
