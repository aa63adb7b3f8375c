"""Prometheus metrics. Every label is a name from a flow's file or from the code, never text that a caller sent."""

import os
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from heelwork.engine.output.result import TurnResult
from heelwork.engine.session import Session
from heelwork.engine.walk import Walk
from heelwork.flow.model import name_of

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

    def observe(self, turn: TurnResult) -> None:
        flow = turn.session.flow
        self._turns(flow, turn.failure.code if turn.failure else turn.status).inc()
        for refusal in turn.refused:
            field = turn.walk.flow.fields.get(refusal.field)
            self._refusals(flow, field.name if field else "(other)", refusal.code).inc()
        left, reached = _position(turn.before.session, turn.before), _position(turn.session, turn.walk)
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


def _position(session: Session, walked: Walk) -> str:
    """The step that a session rests at, the same for every item of a list. Empty for one that has yet to begin."""
    if rest := session.ending or session.pause:
        return name_of(rest.step)
    return name_of(walked.step) if session.serial and walked.step else ""
