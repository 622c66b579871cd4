"""The one error that this library raises."""

_QUOTED_LENGTH = 60


class RecurrenceError(ValueError):
    """`field` is the request field at fault, and `str(error)` is the cause."""

    def __init__(self, field: str, cause: str) -> None:
        super().__init__(cause)
        self.field = field


def quoted(text: str) -> str:
    """A user's text as it may stand in a message: short, and with control characters escaped."""
    return repr(text if len(text) <= _QUOTED_LENGTH else text[:_QUOTED_LENGTH] + "...")
