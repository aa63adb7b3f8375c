"""What a guest must be told before booking: section 11 of Bookable, and which of a record's answers may be quoted.

Wherever a rule needs judgement, it errs towards telling: every claim is material, and every claim is treated as
safety-critical, since a list of words about safety would miss another language's.
"""

import re
from collections.abc import Iterable
from datetime import date
from urllib.parse import unquote

from heelwork.flow.paths import dig
from heelwork.payloads import Json
from heelwork.standards.bookable.record import RecordFile, day_of, keys_of, plain

FRESH_DAYS = 90
CONFIDENT = 0.8

# Words that intents share without being about the same thing.
_FILLER = {"and", "for", "the", "with", "friendly", "trip", "travel", "holiday", "weekend", "break", "stay", "escape"}
_STEM = 6


def topics(*texts: str) -> set[str]:
    """Rough stems, by which `dog-friendly-trip` meets `dog-owners` and "two dogs"."""
    words = re.findall(r"[^\W_]+", " ".join(texts).casefold())
    return {word.removesuffix("s")[:_STEM] for word in words if len(word) > 2 and word not in _FILLER}


def label(intent: str) -> str:
    words = plain(re.sub(r"[-_]", " ", intent)) or plain(intent)
    return words[0].upper() + words[1:]


def weak_fits(holder: Json) -> list[Json]:
    """Those of a record, a unit, or a venue's own assessment."""
    return dig(holder, ["fit", "weak"]) or []


def matching(weak: Iterable[Json], plans: list[str], said: str) -> list[Json]:
    """The weak fits that touch what the guest chose, or said."""
    wanted = topics(*plans, said)
    return [fit for fit in weak if plain(fit["intent"]) in plans or topics(fit["intent"]) & wanted]


def drawbacks(weak: Iterable[Json]) -> str:
    return _sentences(f"{label(fit['intent'])}: {fit['reason']}" for fit in weak)


def claims_of(record: RecordFile, unit: Json) -> list[Json]:
    """A unit inherits the venue's evidence, but for the keys that it has itself."""
    return list((record.data["evidence"] | (dig(unit, ["evidence"]) or {})).values())


def caveats(claims: list[Json], today: date) -> dict[str, str]:
    """Each claim under every caveat that it earns, or else under `supported`."""
    notes: dict[str, list[str]] = {"supported": [], "stale": [], "uncertain": [], "disputed": []}
    for claim in claims:
        earned = {"stale": _stale(claim, today), "uncertain": _uncertain(claim), "disputed": _disputed(claim)}
        wording = plain(claim["claim"]).rstrip(".")
        if "value" in claim and claim["value"] is not True:
            wording += f": {'no' if claim['value'] is False else _listed(claim['value'])}"
        for name, caveat in earned.items():
            notes[name] += [f"{wording} ({caveat})"] if caveat else []
        notes["supported"] += [] if any(earned.values()) else [wording]
    return {name: _sentences(found) for name, found in notes.items()}


def _stale(claim: Json, today: date) -> str:
    verified = day_of(claim.get("lastVerified"))
    if verified is None:
        return "undated"
    # A day's grace, for a record from a time zone that is ahead.
    if (age := (today - verified).days) < -1:
        return f"dated {verified}, which is in the future"
    return f"last verified {verified}" if age > FRESH_DAYS else ""


def _uncertain(claim: Json) -> str:
    return "not confirmed" if claim["confidence"] < CONFIDENT else ""


def _disputed(claim: Json) -> str:
    if claim["convergence"] != "conflicting":
        return ""
    sides = [f"{label(each['type']).lower()}: {_listed(each['sourceRef'])}" for each in claim.get("sources", [])]
    return "; ".join(sides) or "no source is named"


def unverified(record: RecordFile, unit: Json) -> str:
    """The record's DID and credentials, by their exact names. Nothing here resolves a DID or checks a proof."""
    named = [f"Identity {did}" for did in record.values("identity.did")]
    return _sentences(named + [_issued(kind, issuer) for kind, issuer in _credentials(record, unit)])


def unverified_in_words(record: RecordFile, unit: Json) -> str:
    """The same, for a guest."""
    named = [f"Its identity as {_domain(did)}" for did in record.values("identity.did")]
    return _sentences(named + [_issued(_spaced(kind), _domain(by)) for kind, by in _credentials(record, unit)])


def _credentials(record: RecordFile, unit: Json) -> Iterable[tuple[Json, Json]]:
    """The kind and the issuer of each."""
    holders = [record.document, record.data, unit, *claims_of(record, unit)]
    lists = [found for holder in holders if isinstance(found := dig(holder, ["credentials"]), list)]
    for credential in (each for found in lists for each in found):
        kind, issuer = dig(credential, ["type"]), dig(credential, ["issuer", "id"]) or dig(credential, ["issuer"])
        yield kind[-1] if kind and isinstance(kind, list) else kind, issuer


def _issued(kind: Json, issuer: Json) -> str:
    return f"{kind or 'A credential'} from {issuer or 'an unnamed issuer'}"


def _domain(name: Json) -> str:
    """A did:web name stands for a domain, which a guest can recognise. Another kind of DID says nothing to one."""
    if not isinstance(name, str):
        return ""
    if name.startswith("did:web:"):
        return unquote(name.removeprefix("did:web:").replace(":", "/"))
    return "a digital identifier" if name.startswith("did:") else name


def _spaced(kind: Json) -> str:
    """HygieneRating as Hygiene Rating."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(kind or ""))


def why_not_quoted(record: RecordFile, answer: Json, unit: Json = None) -> str:
    """Empty for an answer that its evidence bears out, as far as that shows without understanding prose."""
    paths = [*answer.get("basedOn", []), *filter(None, (each.get("venuePath") for each in answer.get("citations", [])))]
    if not paths:
        return "it cites nothing in the record"
    if answer["confidence"] < CONFIDENT:
        return f"its confidence is under {CONFIDENT}"
    denies = re.match(r"\W*no\b", answer["answer"], re.IGNORECASE) is not None
    figures = set(map(float, re.findall(r"[0-9]+(?:\.[0-9]+)?", answer["answer"])))
    for keys, path in {_whole_claim(keys_of(path)): path for path in paths}.items():
        for cited in _cited(record, keys, unit):
            if why := _contradiction(cited, denies, figures):
                return f"{plain(path)[:80]} {why}"
    return ""


def _whole_claim(keys: list[str]) -> tuple[str, ...]:
    """To cite one source of a claim is to rest on the claim."""
    depth = 2 if keys[0] == "units" else 0
    return tuple(keys[: depth + 2] if keys[depth : depth + 1] == ["evidence"] else keys)


def _cited(record: RecordFile, keys: tuple[str, ...], unit: Json) -> list[Json]:
    """What the venue says there, and what the unit says in its place."""
    found = [each for holder in (record.data, unit) if (each := dig(holder, keys)) is not None]
    if keys[-1] == "evidence":
        return [claim for each in found if isinstance(each, dict) for claim in each.values()]
    return found


def _contradiction(cited: Json, denies: bool, figures: set[float]) -> str:
    value = cited
    if isinstance(cited, dict):
        if cited.get("convergence") == "conflicting":
            return "has sources that disagree"
        if isinstance(confidence := cited.get("confidence"), int | float) and confidence < CONFIDENT:
            return f"has a confidence under {CONFIDENT}"
        value = next((cited[key] for key in ("value", "allowed", "available") if key in cited), None)
    if isinstance(value, bool):
        return f"is {str(value).lower()}" if value == denies else ""
    return f"is {value}" if isinstance(value, int | float) and figures and value not in figures else ""


def quotable(record: RecordFile, unit: Json) -> list[Json]:
    """The record's answers, with None in place of each that may not be quoted."""
    return [None if why_not_quoted(record, answer, unit) else answer for answer in record.values("answers[]")]


def quoted(answers: list[Json], wanted: set[str]) -> str:
    relevant = [each for each in answers if each and topics(each["question"], each["answer"]) & wanted]
    return _sentences(f"{each['question']} {each['answer']}" for each in relevant)


def _listed(value: Json) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _sentences(texts: Iterable[str]) -> str:
    return " ".join(text if text.endswith((".", "!", "?")) else f"{text}." for text in dict.fromkeys(map(plain, texts)))
