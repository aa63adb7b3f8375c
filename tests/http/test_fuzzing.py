"""schemathesis over every operation of the OpenAPI document, on a real server."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from servers import Serving, bearer

PET = "pet_insurance_quote"
CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]


@pytest.fixture(scope="module")
def server(folder, tmp_path_factory):
    with Serving(PET, folder, "--store", "memory://", cwd=tmp_path_factory.mktemp("fuzzed")) as server:
        yield server


def aim(case, server):
    """Made-up names and keys would all be turned away at the door, so these get real ones."""
    kind = next(iter(case.operation.definition.raw.get("security", [{"agent": []}])[0]), "agent")
    case.headers = {} if kind == "agent" else bearer(server.keys[kind])
    id = server.call(PET, "start")["sessionId"]
    for name, real in (("flow", PET), ("id", id)):
        if name in case.path_parameters:
            case.path_parameters[name] = real
    if isinstance(case.body, dict) and "action" in case.body:
        case.body["sessionId"] = id


def test_no_request_gets_a_5xx_or_an_undocumented_answer(server):
    schema = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
    answered = set()
    for result in schema.get_all_operations():
        operation = result.ok()
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)

        @settings(
            max_examples=25,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(cases, st.booleans())
        def fuzz(case, aimed):
            if aimed:
                aim(case, server)
            answered.add((case.operation.label, case.call_and_validate(checks=CHECKS).status_code))

        fuzz()
    assert {("POST /v1/flows/{flow}", status) for status in (200, 400, 404)} <= answered
    assert ("GET /v1/inbox", 200) in answered
