"""One trace for each subject, whose UUID is the trace's id. `ids` name what a span or a log line is about."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Annotated, Any
from uuid import UUID

from opentelemetry import trace
from opentelemetry.context import Context
from pydantic import Field

from duely_platform.settings import Settings
from duely_platform.telemetry.otel_variables import exported_share
from duely_platform.telemetry.trace_ids import root_span_id, starting

Ids = Mapping[str, UUID]

# The subject that this task is working for, and its ids. The logs say so.
current: ContextVar[tuple[UUID, Ids] | None] = ContextVar("current", default=None)

_tracer: trace.Tracer | None = None
_sample = 1.0


class TraceSettings(Settings):
    trace_sample: Annotated[float, Field(ge=0, le=1)] = 1.0


def configure_tracing(service: str) -> None:
    global _tracer, _sample
    _sample = TraceSettings.load().trace_sample
    if (share := exported_share()) is not None:
        from duely_platform.telemetry.otlp import exporting_tracer

        _tracer, _sample = exporting_tracer(service), min(_sample, share)


def is_on() -> bool:
    return _tracer is not None


def begin_trace(name: str, subject: UUID, ids: Ids, start_ns: int) -> None:
    """The span that all others of this subject hang from."""
    if _tracer and _is_sampled(subject):
        token = starting.set(subject)
        context = trace.set_span_in_context(trace.INVALID_SPAN)
        _tracer.start_span(name, context, attributes=_attributes(ids), start_time=start_ns).end()
        starting.reset(token)


def record(name: str, subject: UUID, ids: Ids, kind: trace.SpanKind, start_ns: int) -> None:
    """A span that ends now."""
    if _tracer and _is_sampled(subject):
        _tracer.start_span(name, _root(subject), kind, _attributes(ids), start_time=start_ns).end()


class WorkingOn:
    """Round a call that is made for the subject. A class, because every call pays for it."""

    __slots__ = ("_about", "_span", "_token")

    def __init__(self, name: str, subject: UUID, ids: Ids) -> None:
        self._about = subject, ids
        self._span: AbstractContextManager[trace.Span] | None = None
        if _tracer and _is_sampled(subject):
            self._span = _tracer.start_as_current_span(name, _root(subject), trace.SpanKind.CLIENT, _attributes(ids))

    def __enter__(self) -> trace.Span:
        self._token = current.set(self._about)
        return self._span.__enter__() if self._span else trace.INVALID_SPAN

    def __exit__(self, *error: Any) -> None:
        try:
            if self._span:
                self._span.__exit__(*error)
        finally:
            current.reset(self._token)


def headers() -> dict[str, str]:
    """Lets the partner's own spans join the trace."""
    if _tracer is None or not (span := trace.get_current_span().get_span_context()).is_valid:
        return {}
    return {"traceparent": f"00-{span.trace_id:032x}-{span.span_id:016x}-01"}


def _is_sampled(subject: UUID) -> bool:
    # Not the SDK's sampler, which reads bits that are fixed in a UUID.
    return subject.int & 0xFFFFFFFF < _sample * 2**32


def _root(subject: UUID) -> Context:
    root = trace.SpanContext(subject.int, root_span_id(subject), True, trace.TraceFlags(trace.TraceFlags.SAMPLED))
    return trace.set_span_in_context(trace.NonRecordingSpan(root))


def _attributes(ids: Ids) -> dict[str, str]:
    return {f"duely.{name}": str(id_) for name, id_ in ids.items()}
