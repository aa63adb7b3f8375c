"""Items and options are added and removed in words."""

import pytest

PARTY = """
    flow: party
    fields:
      guests: {type: array, minItems: 1, fields: {name: {label: Guest}, age: {type: integer}}}
      more: {question: "Anyone else?"}
      extras: {type: array, items: {enum: [cake, music, balloons]}}
      agreed: {type: boolean}
    steps:
      - {each: guests, another: more, steps: [{ask: guests.name}, {ask: guests.age}]}
      - ask: extras
      - {confirm: agreed, show: [guests, extras]}
      - end: planned
"""
GUESTS = [{"name": name, "age": 30} for name in ("Anna Berg", "Bo Ek", "Cy Ek")]


@pytest.fixture
def user(talk):
    return talk(PARTY).start(guests=GUESTS, more=False, extras=["cake", "music"])


@pytest.mark.parametrize(
    ("said", "left"),
    [
        ("remove Bo", "AC"),
        ("please delete the first guest", "BC"),
        ("can you remove guest 2?", "AC"),
        ("remove the last one", "AB"),
        ("ta bort den andra, tack", "AC"),
        ("supprimez Anna Berg svp", "BC"),
        ("bitte Cy entfernen", "AB"),
        ("remove Ek", "ABC"),
        ("remove 2 guests", "ABC"),
        ("remove the fourth guest", "ABC"),
        ("remove Anna and Bo", "ABC"),
        ("don't remove Anna", "ABC"),
        ("what if I remove Anna?", "ABC"),
    ],
)
def test_an_item_is_removed_if_the_message_names_just_one(user, said, left):
    user.say(said)
    assert "".join(each["name"][0] for each in user.state["guests"]) == left
    assert user.outcome is None


@pytest.mark.parametrize("said", ["fewer guests", "no other guests", "can I add a guest later?"])
def test_no_item_is_added_that_was_not_asked_for(user, said):
    user.say(said)
    assert user.answer["reply"]["status"] == "widget"


def test_the_user_is_told_which_item_went(user):
    assert user.say("remove the second guest").startswith("Removed: Bo Ek\n")


def test_an_item_is_added_and_the_others_stay(user):
    assert "Cleared" not in user.say("add another guest")
    user.say("Di Alm")
    assert [each["name"] for each in user.state["guests"]] == ["Anna Berg", "Bo Ek", "Cy Ek", "Di Alm"]


@pytest.mark.parametrize(
    ("said", "extras"),
    [
        ("add balloons", ["cake", "music", "balloons"]),
        ("remove the music", ["cake"]),
        ("don't remove the music", ["cake", "music"]),
        ("no, only balloons", ["balloons"]),
        ("no extras", []),
    ],
)
def test_an_option_is_added_to_a_list_or_taken_off_it(user, said, extras):
    user.say(said)
    assert user.state["extras"] == extras


@pytest.mark.parametrize("rules", ["", ", currency: EUR"])
@pytest.mark.parametrize("said", ["100,200", "they are 100 200", "100,200 and 300"])
def test_a_figure_that_could_be_one_item_or_two_is_asked_about(talk, rules, said):
    flow = "flow: sums\nfields: {x: {type: array, items: {type: integer}RULES}}\nsteps: [ask: x, end: done]"
    user = talk(flow.replace("RULES", rules)).start()
    assert "could be one number or several" in user.say(said)
