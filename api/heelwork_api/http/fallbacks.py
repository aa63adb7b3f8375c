"""Keeps a forgotten variable from sending real users' orders to an example back end."""

import os
from collections.abc import Iterable

from heelwork.flow import bundled
from heelwork.flow.compiled import Flow
from heelwork.flow.faults import Faults
from heelwork.flow.steps import ENVIRONMENT


def refuse_example_fallbacks(flows: Iterable[Flow]) -> None:
    """Raises FlowError for each step that falls back to `example://`. The bundled flows are examples themselves."""
    faults = Faults()
    own = [flow for flow in flows if not flow.folder.resolve().is_relative_to(bundled.FLOWS.resolve())]
    for step in (step for flow in own for step in flow.requests):
        for name, fallback in ENVIRONMENT.findall(step.url.source):
            if fallback.lower().startswith("example:") and not os.environ.get(name, "").strip():
                faults.add(
                    step.place,
                    f"{name} is not set, and a server that has keys or is public does not fall back to an example: "
                    f"set it to the back end's address, or to {fallback} if that is meant",
                )
    faults.check()
