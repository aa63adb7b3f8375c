"""agent.json and llms.txt, made from the loaded flows and the site file."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path

from heelwork.flow.compiled import Flow
from heelwork.flow.load import FLOW_FILE
from heelwork.formats.manifest import step_name
from heelwork.formats.site import Site, load_site
from heelwork.formats.tools import input_schema, output_schema
from heelwork.payloads import Json
from heelwork.standards.bookable.check import load_record

SCHEMA = "https://solvinghealth.com/schemas/agent-manifest-v1"

_KEY = "An agent's key from the operator, sent as Authorization: Bearer KEY."
_RELAYED = "A confirmation is relayed by the caller, so it proves what was shown and when, not that a human agreed."
_HOW_TO_CALL = (
    'POST {"action": "start"} to a flow, with what the user has said under "stateUpdates". Each reply has a '
    '"sessionId" and a "nextStep". Send "continue" with the user\'s answers, or "reset" to correct one, until '
    '"status" is "complete".'
)


class Directory:
    """Each document takes `base`, the server's address without a final slash."""

    def __init__(self, flows: Iterable[Flow], site_file: Path | None, needs_key: Callable[[Flow], bool]) -> None:
        """Raises FlowError for a faulty site file, or a faulty record in it."""
        self.flows, self.needs_key = list(flows), needs_key
        self.site = site = load_site(site_file, [flow.id for flow in self.flows]) if site_file else Site()
        record = site.bookable and load_record(site.bookable)
        self.published = {record.block: record.data} if record else {}
        titles = "; ".join(map(_title, self.flows)) or "none yet"
        self.summary = site.summary or f"Procedures that an agent can take a person through, step by step: {titles}."
        files = [site_file, site.bookable, *(flow.folder / FLOW_FILE for flow in self.flows)]
        saved = max((file.stat().st_mtime for file in files if file and file.exists()), default=None)
        self.updated = (datetime.fromtimestamp(saved, UTC) if saved else datetime.now(UTC)).date()

    def agent_manifest(self, base: str) -> dict[str, Json]:
        site, ids = self.site, _action_ids(self.flows)
        return {
            "schema": SCHEMA,
            "name": site.name,
            "url": f"{base}/",
            "updated": self.updated.isoformat(),
            "summary": self.summary,
            "publisher": {"name": site.name, "url": f"{base}/"},
            "jobs_to_be_done": [flow.spec.description or _title(flow) for flow in self.flows],
            **site.model_dump(exclude={"format", "phi_allowed", "bookable"}, exclude_none=True),
            "actions": [self._action(flow, ids[flow.id], base) for flow in self.flows],
            "attestation_model": attestation_model(self.flows),
            "llms_txt": f"{base}/llms.txt",
            **self.published,
        }

    def _action(self, flow: Flow, id: str, base: str) -> dict[str, Json]:
        endpoint, needs_key = f"{base}/v1/flows/{flow.id}", self.needs_key(flow)
        has_effect = any(step.has_effect for step in flow.steps)
        action = {
            "id": id,
            "flow": flow.id,
            "label": _title(flow),
            "description": flow.spec.description,
            "url": f"{base}/?flow={flow.id}",
            "endpoint": endpoint,
            "method": "POST",
            "mcp": f"{base}/mcp",
            "docs": f"{endpoint}/manifest",
            "auth": _KEY if needs_key else "none",
            "uploads_data": flow.spec.keep_intent or any(field.writable for field in flow.fields.values()),
            "phi_allowed": flow.id in self.site.phi_allowed,
            "safe_to_hand_to_user": not (has_effect or needs_key),
            "body_schema": input_schema(flow),
            "returns": output_schema(),
        }
        return action | ({"attestation": f"{base}/inbox"} if _people(flow) else {})

    def llms_txt(self, base: str) -> str:
        def entry(name: str, path: str, note: str) -> str:
            return f"- [{_as_text(name)}]({base}{path}): {_as_text(note)}"

        flows = [
            entry(_title(flow), f"/v1/flows/{flow.id}/manifest", self._about(flow, base).strip()) for flow in self.flows
        ]
        interfaces = [
            entry("Agent manifest", "/.well-known/agent.json", "Each flow's endpoint, body schema and data flags."),
            entry("Flows", "/v1/flows", "Select with ?capability=, ?input_type= or ?output_type=."),
            entry("MCP", "/mcp", "Streamable HTTP, with each flow as a tool."),
            entry("OpenAPI", "/openapi.json", "Every route."),
        ]
        head = [f"# {_as_text(self.site.name)}", f"> {_as_text(self.summary)}", _HOW_TO_CALL]
        lists = ["## Flows", "\n".join(flows), "## Interfaces", "\n".join(interfaces)]
        return "\n\n".join([*head, _as_text(attestation_model(self.flows)), *lists]) + "\n"

    def _about(self, flow: Flow, base: str) -> str:
        return f"{flow.spec.description} POST {base}/v1/flows/{flow.id}{', with a key' * self.needs_key(flow)}"


def attestation_model(flows: list[Flow]) -> str:
    signed = [flow for flow in flows if _people(flow)]
    if not signed:
        return f"Nobody signs. No flow here has a step that belongs to a person. {_RELAYED}"
    sentences = [f"In {flow.id}, a person decides at {', '.join(_people(flow))}." for flow in signed]
    sentences.append(
        "A session that reaches such a step waits for a named person whose key has the role; no agent can answer it, "
        "and the server signs a record of the decision. The operator gives out the roles, and no licence is checked."
    )
    if unsigned := [flow.id for flow in flows if flow not in signed]:
        sentences.append(f"Nobody signs in {', '.join(unsigned)}.")
    return " ".join([*sentences, _RELAYED])


def _people(flow: Flow) -> list[str]:
    return [f"{step_name(step)} (role {step.role})" for step in flow.steps if step.role]


def _title(flow: Flow) -> str:
    return flow.spec.title or flow.id


def _action_ids(flows: list[Flow]) -> dict[str, str]:
    """The schema allows no capital and no hyphen. A flow whose id has neither keeps it."""
    ids = {flow.id: flow.id for flow in flows if re.fullmatch("[a-z0-9_]+", flow.id)}
    for flow in flows:
        id = flow.id.lower().replace("-", "_")
        while flow.id not in ids and id in ids.values():
            id += "_"
        ids.setdefault(flow.id, id)
    return ids


def _as_text(text: str) -> str:
    """One line, in which Markdown finds no link and no HTML."""
    return re.sub(r"[\\\[\]<`]", r"\\\g<0>", " ".join(text.split()))
