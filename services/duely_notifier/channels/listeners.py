"""The listener channel: the event as the argument of the operator's function."""

import asyncio
import inspect
import logging
import traceback

import msgspec

from duely import Permanent, Transient
from duely.registry import LISTENERS
from duely_hosting.invoke import in_thread
from duely_notifier.deliveries.attempt import TIMEOUT_SECONDS, Attempt, Outcome, failure
from duely_outbound.client import LONGEST_RETRY_AFTER
from duely_platform.error_text import storable
from duely_platform.work.cancellation import is_own_cancellation

log = logging.getLogger(__name__)


async def call_listener(delivery: Attempt, name: str) -> Outcome:
    if name not in LISTENERS:
        return failure(delivery.attempt, f"the listener {name} is not installed in the notifier")
    function, event = LISTENERS[name], msgspec.json.decode(delivery.body)
    timeout = asyncio.timeout(TIMEOUT_SECONDS)
    try:
        async with timeout:
            result = function(event) if inspect.iscoroutinefunction(function) else await in_thread(function, event)
            if inspect.isawaitable(result):
                await result
    except Permanent as error:
        return Outcome("failed", error=storable(str(error) or "Permanent"))
    except Transient as error:
        why, wait = storable(str(error) or "Transient"), error.retry_after
        if wait and wait > LONGEST_RETRY_AFTER:
            why, wait = f"{why} (retry_after was cut to a day)", LONGEST_RETRY_AFTER
        return failure(delivery.attempt, why, retry_after=wait)
    except BaseException as error:  # a listener's sys.exit() must not end the notifier
        if timeout.expired():
            return failure(delivery.attempt, "the listener timed out")
        if is_own_cancellation(error):
            raise
        # The error's text is left out, as it may contain the operator's credentials.
        cause = f"the listener {name} raised {type(error).__name__}"
        place = traceback.extract_tb(error.__traceback__)[-1]
        log.warning("%s at %s:%s", cause, place.filename, place.lineno)
        return failure(delivery.attempt, cause)
    return Outcome("delivered")
