"""A job's `files` in the API."""

from datetime import timedelta
from typing import Annotated, Literal, Self

import msgspec
from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from duely_contracts import files
from duely_contracts.files import FileRules, Repeats
from duely_platform.durations import Duration, between
from duely_platform.http.routing import Input

_USUAL = FileRules()

FieldName = Annotated[str, AfterValidator(files.check_field)]
Rows = Annotated[int, Field(ge=0, le=files.MOST_ROWS_LEFT_OUT, strict=True)]


def _names(most: int) -> AfterValidator:
    return AfterValidator(lambda names: list(files.check_fields(names, most)))


class Files(Input):
    """How the job's files are read, checked and held. An upload's own `repeats` and later fields win."""

    hold: Literal["never", "on_warning", "always"] = Field(_USUAL.hold, description="When a file awaits approval.")
    hold_for: Annotated[Duration, between(timedelta(seconds=1), timedelta(days=365))] = Field(
        _USUAL.hold_for, description="A file that is held this long is cancelled."
    )
    second_approver: bool = Field(
        False,
        strict=True,
        description="Every file is held for another key than its uploader's, and other orders need an admin key.",
    )
    unique_by: Annotated[list[str], Field(fail_fast=True), _names(10)] | None = Field(
        None, description="The 1 to 10 fields that identify a record, so that it runs once over all files."
    )
    unique_for: Annotated[Duration, between(timedelta(seconds=1), timedelta(days=3650))] = Field(
        _USUAL.unique_for, description="How long those values are remembered."
    )
    amount: FieldName | None = Field(None, description="The field to add up.")
    currency: FieldName | None = Field(None, description="The field that gives the amount's currency.")
    decimal: Literal[".", ","] = Field(".", description="The decimal mark of an amount that is text.")
    repeats: Repeats = Field(_USUAL.repeats, description="What to do with a file that repeats an earlier one.")
    columns: Annotated[list[str], Field(fail_fast=True), _names(files.MOST_COLUMNS)] | None = Field(
        None, description="Names for a table that has no header."
    )
    skip_rows: Rows | None = Field(None, description="How many lines above the header are not records.")
    trailer_rows: Rows | None = Field(None, description="How many non-empty rows at the end are not records.")
    hidden_rows: Literal["run", "skip"] | None = Field(None, description="Without it, a hidden record is refused.")
    format: Annotated[str, AfterValidator(files.check_format)] | None = None
    encoding: Annotated[str, AfterValidator(files.check_encoding)] | None = None
    delimiter: Annotated[str, AfterValidator(files.check_delimiter)] | None = None
    sheet: Annotated[str, AfterValidator(files.check_sheet)] | None = None

    @field_validator("currency")
    @classmethod
    def _of_an_amount(cls, currency: str | None, info: ValidationInfo) -> str | None:
        if currency and info.data.get("amount", "") in (None, currency):
            raise ValueError("needs `amount`, which names another field")
        return currency

    @field_validator("columns")
    @classmethod
    def _with_the_named_fields(cls, columns: list[str] | None, info: ValidationInfo) -> list[str] | None:
        for name in (*(info.data.get("unique_by") or ()), info.data.get("amount"), info.data.get("currency")):
            if columns and name and name not in columns:
                raise ValueError(f"lacks {name!r}, which `unique_by`, `amount` or `currency` names")
        return columns

    @field_validator("delimiter", "sheet")
    @classmethod
    def _suits_the_format(cls, value: str | None, info: ValidationInfo) -> str | None:
        own = "csv" if info.field_name == "delimiter" else "xlsx"
        if value and info.data.get("format") not in (None, own):
            raise ValueError(f"is only for {own}, and `format` is {info.data['format']}")
        return value

    def stored(self) -> str:
        return msgspec.json.encode(msgspec.convert(dict(self), FileRules)).decode()

    @classmethod
    def of(cls, rules: FileRules) -> Self:
        return cls.model_validate(msgspec.structs.asdict(rules))
