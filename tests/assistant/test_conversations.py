"""Whole conversations: which flow a message reaches, and what the user is told."""

import pytest

from heelwork import load_flows
from heelwork.assistant import assistant
from heelwork.assistant.lexicon import lexicons

PARCEL = """
    flow: parcel
    title: Send a parcel
    examples: [I have something to post]
    fields:
      size: {enum: [small, large], question: "Which size?"}
      boxes: {type: integer, minimum: 1, maximum: 5, question: "How many boxes?"}
      labels: {type: integer, question: "How many labels?"}
      note: {optional: true, question: "Any note for the driver?"}
      agreed: {type: boolean}
    exits: {human: handed_over}
    steps:
      - ask: [size, boxes, labels]
      - ask: note
      - {confirm: agreed, show: [size, boxes, note]}
      - {end: sent, text: On its way.}
      - {id: handed_over, end: handed_over, text: Someone will call you.}
"""
PRICES = """
    flow: prices
    title: Postage rates
    description: Tell what a parcel costs.
    steps: [{end: told, text: It is five euros.}]
"""
LOCKER = """
    flow: locker
    fields: {pin: {private: true, pattern: "^[0-9]{4}$", question: "Your PIN?"}, door: {type: integer}}
    steps: [{ask: pin}, {ask: door}, {end: opened}]
"""
FILLED = {"size": "small", "boxes": 1, "labels": 1}


def test_the_pet_quote_is_finished_in_sentences(talk):
    user = talk(*load_flows())
    user.say("I'd like to insure my dog, we live in Sweden")
    for said in ("He's called Bosse and he is not a mixed breed", "no", "a labrador"):
        user.say(said)
    assert "Which town" in user.say("male, not neutered, born on 3 April 2021")
    assert "Town: Uppsala" in user.say("Uppsala")
    assert "Neutered: Yes" in user.say("yes, but he is neutered")
    assert "Choose this cover" in user.say("looks good")
    assert "1,900" in user.say("ok, and make the deductible 1900 kr") and user.outcome is None
    assert "The quote for Bosse is ready" in user.say("ok")


def test_the_first_message_sets_the_language(talk):
    user = talk(*load_flows())
    assert "Vad heter ditt djur?" in user.say("Jag vill försäkra min katt, vi bor i Sverige")
    assert user.say("vad menar du med det?").startswith("Det förstod jag tyvärr inte.")


@pytest.mark.parametrize(
    ("said", "heard"),
    [
        ("I want to send two boxes", "Noted. Boxes: 2."),
        ("I have something to post", "Which size?"),
        ("hello", "I can help with: Send a parcel; Postage rates."),
        ("I don't want to send anything", "I can help with"),
    ],
)
def test_a_first_message_starts_the_flow_that_it_asks_for(talk, said, heard):
    assert heard in talk(PARCEL, PRICES).say(said)


@pytest.mark.parametrize("said", ["hundförsäkring", "försäkra min katt", "Hundeversicherung", "assurer mon chien"])
def test_a_flows_own_words_tell_the_language_of_a_short_first_message(talk, said):
    user = talk(*load_flows("pet_insurance_quote"), PARCEL)
    user.say(said)
    assert user.answer["reply"]["field"] == "country" and user.state["locale"] != "en"


def test_a_wish_for_a_person_starts_the_flow_that_offers_one(talk):
    desk = """
        flow: desk
        title: Talk to a person
        steps: [{end: told, text: We will call you.}]
    """
    assert talk(LOCKER, desk).say("a human please") == "We will call you."
    assert talk(LOCKER, desk).start().say("a human please") == "We will call you.\nYour PIN?"


def test_thanks_start_nothing(talk):
    user = talk(PARCEL)
    user.say("thanks, bye")
    assert "sessionId" not in user.answer


def test_a_digression_is_answered_and_the_open_question_comes_back(talk):
    user = talk(PARCEL, PRICES).start(size="small", boxes=2)
    assert user.say("what are your postage rates?") == "It is five euros.\nHow many labels?"
    user.say("3")
    assert user.state == {"size": "small", "boxes": 2, "labels": 3}


def test_questions_of_one_kind_are_put_one_at_a_time(talk):
    user = talk(PARCEL)
    assert user.say("hi") == "Which size? (small or large)\nHow many boxes?"
    assert user.say("large, 2") == "Noted. Size: large; Boxes: 2.\nHow many labels?"


def test_it_asks_which_of_two_readings_is_meant(talk):
    user = talk(PARCEL).start()
    assert user.say("2") == "Which do you mean: “Boxes: 2” or “Labels: 2”?"
    assert user.changes("Labels: 2") == {"labels": 2}


def test_it_says_what_it_can_take_and_why_a_value_is_refused(talk):
    user = talk(PARCEL).start(boxes=1, labels=1)
    assert user.say("whichever fits").startswith("Sorry, I did not understand that.\nWhich size? (small or large)")
    assert "Boxes: It must be at most 5." in user.say("make it 9 boxes")
    assert user.answer["understood"] == []


@pytest.mark.parametrize(
    ("said", "note"),
    [("skip", None), ("no thanks", None), ("Don't ring, the baby sleeps.", "Don't ring, the baby sleeps.")],
)
def test_an_optional_note_is_skipped_or_taken_whole(talk, said, note):
    user = talk(PARCEL).start(**FILLED)
    assert "Is this correct?" in user.say(said) and user.state.get("note") == note


@pytest.mark.parametrize(("said", "slot"), [("the second one", "b"), ("first", "a"), ("10:30 please", "b")])
def test_an_option_is_known_by_its_place_or_by_a_part_of_its_label(talk, said, slot):
    user = talk("""
        flow: visit
        fields:
          day: {format: date, check: {that: day >= today, message: Too early.}}
          slot: {enum: [a, b], labels: {a: "09:00 with Ada", b: "10:30 with Ada"}}
        steps: [{ask: day}, {ask: slot}, {end: done}]
    """).start(day="2026-06-10")
    assert user.changes(said) == {"slot": slot}


def test_a_name_is_not_taken_for_a_note_that_is_asked_beside_it(talk):
    user = talk("""
        flow: visit
        fields: {name: {}, note: {maxLength: 500}}
        steps: [{ask: [name, note]}, {end: done}]
    """).start()
    assert user.changes("Kim Berg") == {"name": "Kim Berg"}


def test_the_user_is_told_what_a_correction_cleared(talk):
    user = talk(*load_flows("pet_insurance_quote")).start(
        country="SWE", animalType="dog", isMixedBreed=False, breed="pug"
    )
    assert "Cleared by this change: Breed" in user.say("no wait, a cat")


def test_a_code_is_taken_whole_or_not_at_all(talk):
    assert talk(LOCKER).start().say("ab 4821").startswith("Sorry")
    assert talk(*load_flows("car_insurance_quote")).start().changes("abc 123")["plate"] == "ABC123"


def test_a_title_as_it_was_offered_settles_a_tie(talk):
    changes = """
        flow: changes
        title: Change or send a parcel again
        steps: [{end: done}]
    """
    assert "Which size?" in talk(changes, PARCEL).say("Send a parcel")


def test_an_answer_that_is_named_as_wrong_is_asked_again(talk):
    user = talk(PARCEL).start(**FILLED, note="x")
    assert user.say("no").endswith("What would you like to change?")
    assert user.say("the size") == "Which size? (small or large)"


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        ("never mind", "cancelled"),
        ("please cancel the parcel", "cancelled"),
        ("can I talk to a human?", "handed_over"),
        ("I want to speak with a real person", "handed_over"),
        ("don't cancel", None),
        ("can it be cancelled later?", None),
        ("stop at the red gate", None),
        ("cancel that, make it 3 boxes", None),
    ],
)
def test_a_wish_to_leave_must_be_all_that_is_said(talk, said, outcome):
    user = talk(PARCEL).start(**FILLED)
    user.say(said)
    assert user.outcome == outcome


def test_without_an_exit_to_a_person_it_says_so(talk):
    assert talk(LOCKER).start().say("a human please") == "I cannot put you through to a person here.\nYour PIN?"


def test_a_private_answer_is_taken_and_never_repeated(talk):
    user = talk(LOCKER).start()
    user.say("it is 4821")
    assert user.answer["reply"]["field"] == "door" and "4821" not in str(user.answer["text"])
    assert [(each["text"], each["words"]) for each in user.answer["understood"]] == [("•••", "•••")]


def test_a_yes_does_not_answer_a_summary_that_the_same_message_raised(talk):
    user = talk("""
        flow: quick
        fields: {seats: {type: integer}, agreed: {type: boolean}}
        steps: [{ask: seats}, {confirm: agreed, show: [seats]}, {end: done}]
    """)
    assert "Is this correct?" in user.say("yes, 2 seats, confirmed")


def test_conversations_and_subjects_are_kept_apart(talk):
    user = talk(PARCEL).start(**FILLED)
    sessions = {user.id}
    for who in ({"subject": "bo"}, {"subject": None}, {"subject": None}):
        user.say("a large one", **who)
        sessions.add(user.id)
    assert len(sessions) == 4
    last = user.id
    user.say("2 boxes", subject=None, conversation_id=user.answer["conversationId"])
    assert user.id == last
    user.say("2 boxes", subject=None, conversation_id="1")
    assert user.answer["reply"]["code"] == "invalid_call"


@pytest.mark.parametrize("word", ["1 ", "small ", "not ", "A ", "a", "1:", '"x" ', "may 5 ", "\u0301", "🙂"])
def test_any_message_up_to_the_limit_is_answered_and_a_longer_one_refused(talk, word):
    user = talk(PARCEL).start()
    user.say(longest := (word * assistant.MAX_LENGTH)[: assistant.MAX_LENGTH])
    assert user.answer["reply"]["status"] == "interrupt"
    assert user.say(longest + ".") == "A message can have at most 2000 characters."


def test_every_language_has_every_role():
    roles = {code: lexicon.roles for code, lexicon in lexicons().items()}
    assert roles == dict.fromkeys(("de", "en", "fr", "sv"), roles["en"])
