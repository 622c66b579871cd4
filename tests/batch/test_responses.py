"""What the result of a call with several records says of each."""

import pytest
from msgspec import Raw

from duely_batch.storage.responses import OK, for_records
from duely_batch.storage.tasks import State
from duely_contracts.batches import Result

PLAIN = State.SUCCEEDED, b'{"success":true,"message":"Ok.","result":{"paid": 1.50}}'


@pytest.mark.parametrize(
    ("value", "wanted"),
    [
        (b'{"paid": 1.50}', PLAIN),
        (b"null", (State.SUCCEEDED, OK)),
        (b'{"success": false}', (State.FAILED, b'{"success": false}')),
        (rb'{"\u0073uccess": false}', (State.FAILED, rb'{"\u0073uccess": false}')),
    ],
)
def test_each_value_is_judged_by_itself(value, wanted):
    result = Result(1, 0, 3, "done", Raw(b'[ {"paid": 1.50} ,\n%b ]' % value), None, False)
    assert for_records(result, 2, listed=True) == [PLAIN, wanted]
