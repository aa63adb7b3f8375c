"""Drafts referral options and a checklist from service needs. No other text gets past `needs_only`."""

from pathlib import Path

from heelwork import Context
from heelwork.standards.directory import filter_service_directory, folded, read_directory, vocabulary
from heelwork.standards.kit.actions import no_personal_data as no_personal_data

# Or the path of an Open Referral HSDS folder.
DIRECTORY = read_directory(Path(__file__).with_name("directory.csv"))
SOMETHING_ELSE = "something else"
CONSENT = "The choice is the person's. Pass on nothing that they have not agreed to."

# Which of the tool's arguments each need belongs to.
KINDS = {need: kind for kind, needs in vocabulary(DIRECTORY).items() for need in needs}
SPELLINGS = {folded(need): need for need in KINDS}


def known_needs():
    return [*KINDS, SOMETHING_ELSE]


def needs_only(value):
    """Runs before anything is stored. It only looks words up: what other text says is not for a program to judge."""
    needs = {need for item in as_list(value) for need in look_up(item)}
    if SOMETHING_ELSE in needs:
        return [SOMETHING_ELSE]
    return [need for need in KINDS if need in needs]


def as_list(value):
    return [item for item in value if item is not None] if isinstance(value, list) else [value]


def look_up(item):
    if not isinstance(item, str):
        return [SOMETHING_ELSE]
    parts = [item] if folded(item) in SPELLINGS else item.replace(";", ",").split(",")
    return [SPELLINGS.get(folded(part), SOMETHING_ELSE) for part in parts if part.strip(" []")]


def hand_over():
    """The place to page the advocate on duty. As bundled, the case only appears in the inbox."""


def draft_options(needs, verify_after_days, context: Context):
    def of_kind(kind):
        return [need for need in needs if KINDS[need] == kind]

    return filter_service_directory(
        of_kind("service_types"),
        DIRECTORY,
        of_kind("languages"),
        " ".join(of_kind("hours")),
        of_kind("access_needs"),
        verify_after_days,
        today=context.today,
    )


def draft_checklist(options):
    return [{"option_id": option["option_id"], "confirm": to_confirm(option)} for option in options]


def to_confirm(option):
    listed = {
        "Hours": option["hours"],
        "Languages": ", ".join(option["languages"]),
        "Access": ", ".join(option["access_features"]),
        "Cost": option["cost"],
        "Intake": option["intake_as_listed"],
    }
    return [
        *(["That the service still runs: this listing has no recent check"] if option["verify_first"] else []),
        "Who is eligible, as the service itself puts it",
        *(f"{topic} (listed: {text or 'nothing'})" for topic, text in listed.items()),
        CONSENT,
    ]
