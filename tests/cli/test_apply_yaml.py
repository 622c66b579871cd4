"""How the file of `duely apply` is read and written."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from duely_cli.applying import manifest
from duely_cli.applying.values import alike
from duely_cli.applying.yaml_reading import BadFile, Document
from duely_cli.applying.yaml_writing import write

ENVIRONMENT = {"N": "12", "TRICKY": "a: [b\n${N} # c", "EMPTY": ""}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (
            "[NO, on, y, 09:30, 1_000, 2027-01-31, 2027-01-31T09:00:00]",
            '["NO","on","y","09:30","1_000","2027-01-31","2027-01-31T09:00:00"]',
        ),
        (
            "[19.90, 1e3, -7, 123456789012345678901234567890, '0123', !!str 5]",
            '[19.90,1e3,-7,123456789012345678901234567890,"0123","5"]',
        ),
        ("{true: True, 1: ~, 0123: }", '{"true":true,"1":null,"0123":null}'),
        ("${N}", '"12"'),
        ("x ${TRICKY}", r'"x a: [b\n${N} # c"'),
        ("$${N} costs $5, $$ or $N", '"${N} costs $5, $$ or $N"'),
        ("[&a {x: 1, y: 1}, {y: 2, <<: *a}]", '[{"x":1,"y":1},{"y":2,"x":1}]'),
    ],
)
def test_a_value_keeps_its_meaning_and_its_digits(written, meant):
    assert msgspec.json.encode(Document(written.encode(), ENVIRONMENT).value).decode() == meant


LAUGHS = "[&a0 [lol], " + ", ".join(f"&a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)) + "]"
TOWER = "[&a0 [], " + ", ".join(f"&a{n + 1} [[*a{n}]]" for n in range(50)) + "]"


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        *((f"jobs: {number}", "put it in quotes") for number in ("0123", "+447700900123", "0x1F", ".5", ".inf")),
        ("owner: b", "'owner' is given twice"),
        ("jobs: ${UNSET}", "UNSET is not set"),
        ("jobs: ${EMPTY}", "EMPTY is empty"),
        ("jobs: ${N:-1}", "must begin a variable"),
        ("jobs: */5 * * * *", "needs quotes"),
        ("jobs: {{payload}}", "needs quotes"),
        ("jobs: !!binary aGk=", "a tag"),
        ("jobs: &a [*a]", "names no anchor"),
        pytest.param(f"jobs: {LAUGHS}", "larger than 16 MiB", id="aliases"),
        pytest.param(f"jobs: {TOWER}", "80 levels", id="deep aliases"),
        pytest.param("jobs: " + "[" * 99 + "]" * 99, "80 levels", id="deep"),
        ("--- {jobs: []}", "a second document"),
        ("jobs: caf\udce9 au lait", "not UTF-8"),
        ("\xa0\xa0jobs: []", "no-break"),
        ("jobs:\xa0[a]: b: c", "no-break"),
        ("shedules: []", "is not one of"),
        ("jobs: {name: a}", "must be a list"),
        ("schedules: [{external_id: 17}]", "a number needs quotes"),
        ("jobs: [{name: a}, {name: a}]", "job a: is also on line 2"),
        ("jobs: [{name: a, owner: b}]", "differs from the file's"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(written, cause):
    with pytest.raises(BadFile, match=cause) as refusal:
        manifest.read(f"owner: a\n{written}\n".encode(errors="surrogateescape"), ENVIRONMENT)
    assert refusal.value.line == 2


def test_a_file_that_is_too_large_is_refused():
    with pytest.raises(BadFile, match="8 MiB"):
        manifest.read(b"#" * (8 * 2**20 + 1), {})


TEXT = st.text() | st.text("$${N}\n \t#:<") | st.sampled_from(["NO", "1e3", "0123", "<<", "null", "", "a\n\n", "..."])
SCALARS = TEXT | st.integers() | st.sampled_from([None, True, msgspec.Raw("19.90"), msgspec.Raw("1e3")])


@given(
    st.dictionaries(
        TEXT, st.recursive(SCALARS, lambda one: st.lists(one) | st.dictionaries(TEXT, one), max_leaves=8), max_size=4
    )
)
def test_what_is_written_is_read_back(value):
    document = Document(write(value).encode(), {})
    assert alike(document.value, value)
    assert document.has_end_mark
