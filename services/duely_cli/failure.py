"""How a command ends when it cannot do its work."""


class Failure(Exception):
    """Printed as one line, with no traceback."""
