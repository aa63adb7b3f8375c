"""Turns a record of session format 1 into one of format 2. Digests and idempotency keys stay as they are."""

from heelwork.engine.outbox import ATTESTATION
from heelwork.payloads import Json

_SAME = (
    "id",
    "flow",
    "version",
    "today",
    "owner",
    "intent",
    "context",
    "hosted",
    "tally",
    "serial",
    "lease",
    "aliases",
)
_RENAMED = {
    "removals": "renumberings",
    "replays": "call_keys",
    "heard": "event_digests",
}


def from_format_1(old: dict[str, Json]) -> dict[str, Json]:
    """Format 1 has no digest of a widget's text or of a step's code, so the flow's version stands in for both."""
    new = {key: old[key] for key in _SAME if key in old} | {_RENAMED[key]: old[key] for key in _RENAMED if key in old}
    new |= {"format": 2, "is_binary": True, **_facts(old), **_journal(old), **_receipts(old)}
    new["outbox"] = [[ATTESTATION, 0, 0, "", attestation] for attestation in old.get("attestations", ())]
    if pause := old.get("pause"):
        new["pause"] = pause | {"is_unseen": pause.get("unsent", False), "wording": old["version"]}
    if ending := old.get("ending"):
        new["ending"] = dict(zip(("step", "outcome", "result", "values", "is_closed", "notice"), ending, strict=False))
        new["ending"]["values"] = _results(old) | ending[3]
    return new


def _facts(old: dict[str, Json]) -> dict[str, Json]:
    def facts(answers: dict[str, Json], consents: dict[str, Json]) -> dict[str, Json]:
        given = {id: dict(zip(("shown", "values"), each, strict=False)) for id, each in consents.items() if each}
        worded = {id: each | {"wording": old["version"]} for id, each in given.items()}
        return {"answers": answers, "consents": worded, "triggers": old.get("triggers", {})}

    def checkpoint(then: dict[str, Json]) -> dict[str, Json]:
        return {"facts": facts(then.get("answers", {}), then.get("consents", {})), "serial": 0}

    pending = old.get("pending", {})
    kept = {path: value for path, value in old.get("answers", {}).items() if path not in pending.get("forgotten", ())}
    given = pending.get("answers", {})
    change = {
        "before": checkpoint(old),
        "answers": list(given),
        "corrections": [path for path in given if path in kept],
    }
    return {
        "facts": facts(kept | given, old.get("consents", {}) | pending.get("consents", {})),
        "change": change if pending else None,
        "checkpoints": {path: list(map(checkpoint, each)) for path, each in old.get("former", {}).items()},
    }


def _journal(old: dict[str, Json]) -> dict[str, Json]:
    runs, failures, events = {}, {}, {}
    for id, run in (*old.get("journal", {}).items(), *old.get("pending", {}).get("journal", {}).items()):
        attempted = {"inputs": run["inputs"], "fingerprint": old["version"], "finished_at": run.get("at", 0)}
        if run.get("edge"):
            failures[id] = attempted | {"edge": run["edge"]}
        if "result" in run or run.get("doubt"):
            runs[id] = run | attempted | {"locks": run.get("seal")}
    for id, event in old.get("events", {}).items():
        if "result" in event:
            name = id.partition("@")[0]
            events[id] = {"name": name, "cause": event["inputs"], "result": event["result"], "digest": event["key"]}
        else:
            failures[id] = event
    return {"runs": runs, "failures": failures, "events": events}


def _results(old: dict[str, Json]) -> dict[str, Json]:
    """What steps and consents have produced, which an ending of format 1 leaves out."""
    produced = [run.get("result", {}) for name in ("journal", "events") for run in old.get(name, {}).values()]
    produced += [values for _, *rest in old.get("consents", {}).values() for values in rest]
    return {path: value for values in produced for path, value in values.items()}


def _receipts(old: dict[str, Json]) -> dict[str, Json]:
    calls = [*old.get("refusals", ()), *([old["last"]] if "last" in old else [])]
    receipts = {
        call["digest"]: {"refused": call.get("rejected", []), "cleared": call.get("cleared", [])} for call in calls
    }
    return {"last_call": old.get("last", {}).get("digest", ""), "receipts": receipts}
