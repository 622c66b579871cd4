"""The message and the exit code for whatever stops a command."""

from duely import ApiError, DuelyError, StillRunning, Unreachable
from duely_cli.failure import Exit, Failure


def as_failure(error: BaseException, advice: str | None, waiting: bool) -> Failure:
    cause, code = _explain(error)
    if waiting and code in (Exit.REFUSED, Exit.NOT_FOUND):
        # Duely accepted the work and refused only a read. The exit code must not make a script send the work again.
        code = Exit.STILL_RUNNING
    if isinstance(error, DuelyError) and error.outcome_unknown:
        code = Exit.UNKNOWN
        then = "it is safe to repeat" if error.safe_to_repeat else "look before you repeat it"
        advice = advice or f"It may have taken effect: {then}."
    elif isinstance(error, Unreachable):
        advice = advice or "Is it running, and is DUELY_URL right?"
    return Failure(f"{cause.rstrip('.')}. {advice}" if advice else cause, code)


def _explain(error: BaseException) -> tuple[str, Exit]:
    match error:
        case KeyboardInterrupt():
            return "interrupted", Exit.INTERRUPTED
        case ApiError(status=404):
            return error.detail, Exit.NOT_FOUND
        case ApiError() if error.status >= 500:
            request = f", request {error.request_id}" if error.request_id else ""
            return f"{error.detail} (HTTP {error.status}{request})", Exit.UNKNOWN
        case ApiError():
            return f"{error.detail} (HTTP {error.status})", Exit.REFUSED
        case Unreachable():
            return error.args[0], Exit.UNKNOWN
        case StillRunning():
            return str(error), Exit.STILL_RUNNING
        case UnicodeEncodeError():
            return "an argument, or the file's name, is not UTF-8 text", Exit.USAGE
        case DuelyError():
            return str(error), Exit.USAGE
    return str(error), Exit.ERROR
