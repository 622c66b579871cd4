"""How a reader refuses a file."""


class Unreadable(Exception):
    """The place and the cause, in words for the partner who sent the file."""


def too_large(place: str) -> Unreadable:
    return Unreadable(f"{place}: the record is larger than the limit of 256 KiB")
