import os
from uuid import UUID

import pytest

from duely_platform.settings import SettingsError
from duely_platform.telemetry import otlp, tracing

# Sampling reads the last 32 bits, which these spread evenly.
SUBJECTS = [UUID(int=2**100 + index * 2**32 // 100 + 1) for index in range(100)]


@pytest.fixture
def traced(monkeypatch):
    """Configures tracing, and says how many of a hundred runs get a span."""

    def count(**variables):
        given = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1", **variables}
        for name in [name for name in os.environ if name.startswith("OTEL_")]:
            monkeypatch.delenv(name)
        for name, value in given.items():
            monkeypatch.setenv(name, value)
        tracing.configure_tracing("duely")
        spans = 0
        for subject in SUBJECTS:
            with tracing.WorkingOn("attempt", subject, {}) as span:
                spans += span.is_recording()
        return spans

    monkeypatch.setattr(tracing, "_tracer", None)
    monkeypatch.setattr(tracing, "_sample", 1.0)
    monkeypatch.setattr(otlp.TracerProvider, "add_span_processor", lambda _, processor: processor.shutdown())
    return count


@pytest.mark.parametrize(
    ("variables", "spans"),
    [
        ({}, 100),
        ({"OTEL_TRACES_SAMPLER": "always_off"}, 0),
        ({"OTEL_TRACES_SAMPLER": "PARENTBASED_ALWAYS_OFF"}, 0),
        ({"OTEL_TRACES_SAMPLER": "parentbased_always_on", "OTEL_TRACES_SAMPLER_ARG": "0.1"}, 100),
        ({"OTEL_TRACES_SAMPLER": "traceidratio"}, 100),
        ({"OTEL_TRACES_SAMPLER": "traceidratio", "OTEL_TRACES_SAMPLER_ARG": "0.25", "DUELY_TRACE_SAMPLE": "1"}, 25),
        ({"OTEL_TRACES_SAMPLER": "parentbased_traceidratio", "OTEL_TRACES_SAMPLER_ARG": "0.5"}, 50),
        ({"OTEL_TRACES_SAMPLER": "always_on", "DUELY_TRACE_SAMPLE": "0.25"}, 25),
        ({"OTEL_TRACES_EXPORTER": "none", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, 0),
        ({"OTEL_SDK_DISABLED": "true", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, 0),
        ({"OTEL_EXPORTER_OTLP_ENDPOINT": "", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, 0),
        ({"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc", "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL": "http/protobuf"}, 100),
    ],
)
def test_the_standard_variables_choose_how_many_runs_are_traced(traced, variables, spans):
    assert traced(**variables) == spans


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc", "'grpc' is not supported; use http/protobuf"),
        ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/json", "'http/json' is not supported"),
        ("OTEL_TRACES_EXPORTER", "zipkin", "'zipkin' is not supported"),
        ("OTEL_TRACES_SAMPLER", "jaeger_remote", "'jaeger_remote' is not supported"),
        ("OTEL_TRACES_SAMPLER_ARG", "10%", "must be a number from 0 to 1"),
        ("OTEL_TRACES_SAMPLER_ARG", "2", "must be a number from 0 to 1"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(traced, name, value, cause):
    with pytest.raises(SettingsError, match=f"^{name}: {cause}"):
        traced(**{"OTEL_TRACES_SAMPLER": "traceidratio", name: value})
