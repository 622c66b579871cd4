"""What a model lets stand at each place in a request, so that nothing else has to be decoded."""

from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from msgspec import Raw
from pydantic import BaseModel

# For a list or a mapping whose field has no `max_length`.
MOST_ITEMS = 16_384


class Scalar:
    pass


class Text:
    """JSON that stays as it was sent."""


@dataclass(frozen=True)
class Items:
    each: "Shape"
    most: int


@dataclass(frozen=True)
class Entries:
    each: "Shape"
    most: int


@dataclass(frozen=True)
class Fields:
    named: dict[str, "Shape"]
    is_strict: bool = True


Shape = Scalar | Text | Items | Entries | Fields


def shape_of(annotation: Any, notes: tuple[Any, ...] = ()) -> Shape:
    """`notes` are what `Annotated` and `Field` have said of the type."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return shape_of(arguments[0], (*arguments[1:], *notes))
    if origin in (Union, UnionType):
        # A union of several lists or models would need a shape of its own.
        shapes = [shape_of(one, notes) for one in arguments if one is not NoneType]
        [shape] = [one for one in shapes if type(one) is not Scalar] or shapes[:1]
        return shape
    if origin in (list, dict):
        bounds = (getattr(one, "max_length", None) for note in notes for one in getattr(note, "metadata", [note]))
        return (Items if origin is list else Entries)(shape_of(arguments[-1]), next(filter(None, bounds), MOST_ITEMS))
    if origin in (set, frozenset, tuple):
        raise TypeError(f"{annotation} would be read as empty: use a list")
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = annotation.model_fields.items()
        named = {field.alias or name: shape_of(field.annotation, tuple(field.metadata)) for name, field in fields}
        return Fields(named, annotation.model_config.get("extra") == "forbid")
    return Text() if annotation is Raw else Scalar()
