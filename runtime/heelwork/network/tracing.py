"""Spans for turns and steps, through opentelemetry-api. They hold names from the flow, never a value or a session's id.

The library is imported only by whoever sets tracing up, or by a request that brings a `traceparent`.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opentelemetry.trace import Span


def is_on() -> bool:
    """Whether a tracer provider has been set."""
    trace = sys.modules.get("opentelemetry.trace")
    provider = getattr(trace, "get_tracer_provider", None)
    return provider is not None and type(provider()).__name__ not in ("ProxyTracerProvider", "NoOpTracerProvider")


def span(name: str, attributes: Mapping[str, str]) -> "AbstractContextManager[Span]":
    """An exception's text may quote an answer, so none is recorded."""
    from opentelemetry.trace import get_tracer

    return get_tracer("heelwork").start_as_current_span(
        name, attributes=attributes, record_exception=False, set_status_on_exception=False
    )


def fail(span: "Span", code: str) -> None:
    from opentelemetry.trace import StatusCode

    span.set_attribute("error.type", code)
    span.set_status(StatusCode.ERROR)


def flush() -> None:
    """Exports the spans that are waiting. The SDK does so at exit, but a uvicorn worker ends by a signal."""
    if is_on():
        from opentelemetry.trace import get_tracer_provider

        if force_flush := getattr(get_tracer_provider(), "force_flush", None):
            force_flush()


@contextmanager
def continued(headers: Mapping[str, Sequence[str]]) -> Iterator[None]:
    """Within the caller's trace, unless the host's own instrumentation has begun a span already."""
    from opentelemetry import context, trace
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    is_traced = trace.get_current_span().get_span_context().is_valid
    current = context.get_current()
    token = context.attach(current if is_traced else TraceContextTextMapPropagator().extract(headers, current))
    try:
        yield
    finally:
        context.detach(token)


def headers() -> dict[str, str]:
    """`traceparent` and `tracestate` for a request to a back end. Baggage is not passed on."""
    found: dict[str, str] = {}
    if "opentelemetry.trace" in sys.modules:
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(found)
    return found
