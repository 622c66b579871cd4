"""The console reads a refusal's remedies from the server's words. This fails if either side changes alone."""

import json
import subprocess
from pathlib import Path

import duely_gateway.console
from duely_batch.checks.records import _FOOTER
from tests.batch.formats.reading import fault, records
from tests.batch.formats.workbooks import book, saved
from tests.support.node import node_environment

SOURCE = Path(duely_gateway.console.__file__).parent / "static/pages/batch_remedies.js"
TABLE = "name,amount\nAda,5\nRenée,7\nBo,9\nCy,11\n"


def remedies(errors):
    program = (
        f"{SOURCE.read_text()}\nconsole.log(JSON.stringify({json.dumps(errors)}.map((e) => remediesFor(e, {{}}))));"
    )
    command = ["node", "--input-type=module"]
    done = subprocess.run(command, input=program, env=node_environment(), capture_output=True, text=True, check=True)
    return [dict(found) for found in json.loads(done.stdout)]


def test_each_refusal_offers_its_remedies_and_each_remedy_reads_the_file():
    two_sheets, filtered = book(["a"], [1]), book(["a"], ["x"], ["y"])
    other = two_sheets.create_sheet("Ann's")
    other["A1"], other["A2"] = "b", 2
    filtered.active.row_dimensions[2].hidden = True
    csv, xlsx, as_json = {"format": "csv"}, {"format": "xlsx"}, {"format": "json"}
    cases = [
        (TABLE.encode("cp1252"), csv, ["Read it as Windows text"]),
        (TABLE, csv | {"encoding": "ascii"}, ["Read it as UTF-8"]),
        ("name,amount\nAda,5\n".encode("utf-16-le"), csv, ["Read it as UTF-16"]),
        (TABLE + "Total,32\n", csv, ["Leave out the last row", "Treat every row as a record"]),
        (TABLE.replace("Ada", "Total,32\nAda"), csv, ["Treat every row as a record"]),
        ("Period:,March\n" + TABLE, csv, ["Leave out row 1, above the header"]),
        ("Payouts\n\nname\nAda\nBo\n", csv, ["Leave out row 1, above the header"]),
        ("a,b;c\n1,2;3\n", csv, ["Split the columns at commas", "Split the columns at semicolons"]),
        (TABLE, xlsx, ["Read it as CSV"]),
        (saved(book(["a"], [1])), csv, ["Read it as an Excel workbook"]),
        ('{"a": 1}\n{"a": 2}\n', as_json, ["Read it as JSON Lines"]),
        (saved(two_sheets), xlsx, ["Read the sheet “Sheet”", "Read the sheet “Ann's”"]),
        (saved(filtered), xlsx, ["Leave out the hidden rows", "Include the hidden rows"]),
    ]
    errors = [fault(content, **options) for content, options, _ in cases]
    *offered, for_a_footer = remedies([*errors, _FOOTER])
    assert [(error, list(found)) for error, found in zip(errors, offered, strict=True)] == [
        (error, expected) for error, (*_, expected) in zip(errors, cases, strict=True)
    ]
    assert for_a_footer == {"Leave out the last row": {"trailer_rows": "1"}}
    for (content, options, _), found in zip(cases, offered, strict=True):
        for terms in found.values():
            typed = {name: int(value) if value.isdigit() else value for name, value in terms.items()}
            assert records(content, **options | typed)
