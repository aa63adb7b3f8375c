import pytest

from heelwork import FlowError, load_flows
from scenario import write_flow


@pytest.fixture
def load(tmp_path):
    """Loads a flow from its text, or from the exact bytes of its file."""

    def load(text, actions=None):
        folder = write_flow(tmp_path / "flow", text if isinstance(text, str) else "", actions)
        if isinstance(text, bytes):
            (folder / "flow.yaml").write_bytes(text)
        (flow,) = load_flows(folder)
        return flow

    return load


@pytest.fixture
def faults(load):
    """The line and message of each fault of a flow that must not load."""

    def faults(text, actions=None):
        with pytest.raises(FlowError) as raised:
            load(text, actions)
        return [(fault.place.line, fault.message) for fault in raised.value.faults]

    return faults
