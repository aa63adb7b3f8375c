"""Prometheus metrics. Every label is a name from a flow's file or from the code, never text that a caller sent."""

import asyncio
import os
from contextlib import suppress
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from heelwork.presentation.standing import Standing
from heelwork.service.runtime import Runtime
from heelwork.stores import StoreUnavailable

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"heelwork_{name}", meaning, labels, registry=registry)

        latency = Histogram(
            "heelwork_request_seconds",
            "The time from a request's arrival to its answer.",
            ("method", "route", "status"),
            buckets=_BUCKETS,
            registry=registry,
        )
        turns = counter("turns", "Stored turns, by their reply's status or error code.", "flow", "status")
        refusals = counter("refusals", "Values that were not taken.", "flow", "field", "code")
        arrivals = counter("step_arrivals", "Times that a session paused, failed or ended at a step.", "flow", "step")
        departures = counter("step_departures", "Times that a session moved on from a step.", "flow", "step")
        # Looking labels up costs more than counting.
        self.latency, self._turns, self._refusals = cache(latency.labels), cache(turns.labels), cache(refusals.labels)
        self._arrivals, self._departures = cache(arrivals.labels), cache(departures.labels)

    def observe(self, turn: Standing) -> None:
        flow = turn.flow.id
        self._turns(flow, turn.failure.code if turn.failure else turn.status).inc()
        for refusal in turn.refused:
            field = turn.flow.fields.get(refusal.field)
            self._refusals(flow, field.name if field else "(other)", refusal.code).inc()
        left, reached = turn.move
        if left != reached:
            if left:
                self._departures(flow, left).inc()
            if reached:
                self._arrivals(flow, reached).inc()

    def exposition(self) -> bytes:
        """Of all workers, where there are several."""
        if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry)


class StuckGauge:
    """Read from the store at each scrape, so every worker gives the same. It is empty while the store is down."""

    def __init__(self) -> None:
        self._family = GaugeMetricFamily("heelwork_stuck_sessions", "Sessions that need an operator.", labels=["flow"])

    def collect(self) -> list[GaugeMetricFamily]:
        return [self._family]

    async def exposition(self, runtime: Runtime) -> bytes:
        with suppress(StoreUnavailable, TimeoutError):
            async with asyncio.timeout(1):
                for flow in runtime.flows:
                    self._family.add_metric([flow], await runtime.stuck_sessions.count(flow))
        return generate_latest(self)
