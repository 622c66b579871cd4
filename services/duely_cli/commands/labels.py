"""The options that set labels, and those that find things by them."""

from typing import Annotated

from typer import Option

from duely_cli.failure import Exit, Failure

Labels = Annotated[list[str] | None, Option("--label", metavar="KEY:VALUE", help="To find it by. Repeat it for each.")]
WithLabels = Annotated[
    list[str] | None, Option("--label", metavar="KEY:VALUE", help="Only those with this label. Several must all match.")
]


def parse_labels(texts: list[str] | None) -> dict[str, str] | None:
    labels: dict[str, str] = {}
    for text in texts or ():
        key, colon, value = text.partition(":")
        if not colon:
            raise Failure(f"--label: {text!r} must look like KEY:VALUE", Exit.USAGE)
        if key in labels:
            raise Failure(f"--label: the key {key!r} is given twice", Exit.USAGE)
        labels[key] = value
    return labels or None


def edited_labels(current: dict[str, str], added: dict[str, str], removed: list[str]) -> dict[str, str]:
    if unknown := [key for key in removed if key not in current]:
        raise Failure(f"--remove-label: it has no label with the key {unknown[0]!r}", Exit.USAGE)
    return {key: value for key, value in current.items() if key not in removed} | added
