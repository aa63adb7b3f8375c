"""What a sentence gives, on Thursday 28 May 2026. Each table has a message, and all that it changes."""

import pytest
from ruamel.yaml import YAML

DINNER = """
    flow: dinner
    title: Book a table
    fields:
      locale: {enum: [en, sv, fr, de], default: en}
      guests: {type: integer, minimum: 1, maximum: 12, question: "How many guests?"}
      day: {format: date, question: "Which day?", check: {that: day >= today, message: That day has passed.}}
      hour: {format: time, question: "At what time?"}
      menu:
        enum: [fish, vegan, tasting]
        labels: {fish: Fish, vegan: Vegan, tasting: Grand tasting}
        synonyms: {vegan: [plant based, vegansk], fish: [fisk, poisson, Fisch]}
      name: {question: "In whose name?"}
      agreed: {type: boolean}
    steps:
      - ask: [guests, day, hour, menu]
      - ask: name
      - {confirm: agreed, show: [guests, day, hour, menu, name]}
      - end: booked
"""
STAY = """
    flow: stay
    fields:
      adults: {type: integer, minimum: 1, maximum: 6}
      children: {type: integer, minimum: 0, maximum: 6}
      arrival: {format: date, check: {that: arrival >= today, message: Too early.}}
      departure: {format: date, check: {that: departure >= today, message: Too early.}}
      budget: {type: integer, currency: EUR}
      smoking: {type: boolean, question: "Is smoking to be allowed?"}
      extras: {type: array, items: {enum: [breakfast, parking, sauna]}}
      email: {format: email}
      postcode: {pattern: "^[0-9]{5}$"}
    steps: [{ask: [adults, children, arrival, departure, budget, smoking, extras, email, postcode]}, {end: done}]
"""
TRIP = """
    flow: trip
    fields:
      locale: {enum: [en, de], default: en}
      origin: {question: "Where from?"}
      destination: {question: "Where to?"}
      leaving: {format: date-time, check: {that: leaving >= '2026-05-28T00:00:00Z', message: Too early.}}
      length: {format: duration}
    steps: [{ask: [origin, destination, leaving, length]}, {end: done}]
"""
SO_FAR = {"guests": 2, "day": "2026-06-10", "hour": "19:00:00", "menu": "fish"}


def table(text):
    rows = [line.rpartition("|") for line in text.strip().splitlines()]
    return [(said.strip(), YAML(typ="safe").load(f"{{{values}}}")) for said, _, values in rows]


def cases(text):
    return pytest.mark.parametrize(("said", "values"), table(text))


@cases("""
    A table for four tomorrow at 7 pm, the vegan menu | guests: 4, day: "2026-05-29", hour: "19:00:00", menu: vegan
    for 2 at 11 am | guests: 2, hour: "11:00:00"
    We are twelve people, on June 5 in the evening | guests: 12, day: "2026-06-05"
    at 10:30 tomorrow evening | day: "2026-05-29", hour: "22:30:00"
    quarter to 12 in the morning | hour: "11:45:00"
    7 pm Monday | day: "2026-06-01", hour: "19:00:00"
    Could you do next Monday? | day: "2026-06-01"
    Saturday, not Friday | day: "2026-05-30"
    3 instead of 5 | guests: 3
    Friday, no wait, Saturday | day: "2026-05-30"
    just one | guests: 1
    something plant based | menu: vegan
    the tasting one | menu: tasting
    for my wife and me, so 2 | guests: 2
    4 PEOPLE TOMORROW | guests: 4, day: "2026-05-29"
    Hour: 19:15 | hour: "19:15:00"
""")
def test_a_sentence_gives_every_value_that_it_states(talk, said, values):
    assert talk(DINNER).start().changes(said) == values


@pytest.mark.parametrize(
    "said",
    [
        "not Friday",
        "I can't do Friday and Saturday",
        "Friday doesn't work",
        "Friday is no good",
        "anything but fish",
        "no fish",
        "is Friday free?",
        "is Friday free",
        "Can you tell me if Friday is free?",
        "my sister is vegan",
        "last time we were 6",
        "Friday or Saturday",
        "after 7 pm",
        "ten to seven in the evening",
        "last Friday",
        "next Saturday",
        "at least 4",
        "at 7",
        "we have 2 dogs",
        "that one",
        "the second option",
        "the first one is full",
        "near 5th Avenue",
        "",
    ],
)
def test_what_is_denied_asked_supposed_or_unclear_gives_nothing(talk, said):
    assert talk(DINNER).start().changes(said) == {}


@cases("""
    sv: Vi är fyra personer i morgon klockan 19, gärna fisk | guests: 4, day: "2026-05-29", hour: "19:00:00", menu: fish
    sv: ett bord för två på lördag halv åtta på kvällen | guests: 2, day: "2026-05-30", hour: "19:30:00"
    sv: inte på fredag |
    sv: fredag passar inte |
    sv: är fredag ledig |
    sv: min syster vill ha fisk |
    fr: Une table pour quatre personnes demain à 19h30 | guests: 4, day: "2026-05-29", hour: "19:30:00"
    fr: lundi prochain à sept heures et demie du soir, du poisson | day: "2026-06-01", hour: "19:30:00", menu: fish
    fr: nous serons deux le 5 juin | guests: 2, day: "2026-06-05"
    fr: pas vendredi |
    fr: est-ce que vendredi est libre ? |
    fr: mon frère prend du poisson |
    de: Einen Tisch für vier Personen morgen um 19 Uhr | guests: 4, day: "2026-05-29", hour: "19:00:00"
    de: am 3. Juni um halb acht abends, für eine Person | guests: 1, day: "2026-06-03", hour: "19:30:00"
    de: am 12. bitte | day: "2026-06-12"
    de: nicht Freitag, sondern Samstag | day: "2026-05-30"
    de: Freitag geht nicht |
    de: keinen Fisch |
    de: Ist Freitag frei? |
""")
def test_the_same_rules_hold_in_each_language(talk, said, values):
    assert talk(DINNER).start(locale=said[:2]).changes(said[4:]) == values


@cases("""
    2 adults and 3 children | adults: 2, children: 3
    3 |
    from June 5 to June 9 | arrival: "2026-06-05", departure: "2026-06-09"
    we depart on June 9 | departure: "2026-06-09"
    June 9 |
    my budget is 250 | budget: 25000
    €99.50 | budget: 9950
    fifty euros | budget: 5000
    my budget is two point five | budget: 250
    two and a half adults |
    50 dollars |
    we don't smoke | smoking: false
    smoking is fine | smoking: true
    breakfast and parking, but no sauna | extras: [breakfast, parking]
    write to kim@example.com, the postcode is 75310 | email: kim@example.com, postcode: "75310"
""")
def test_the_words_around_a_value_choose_among_fields_of_one_kind(talk, said, values):
    assert talk(STAY).start().changes(said) == values


@cases("""
    en: from Lund to New York | origin: Lund, destination: New York
    en: tomorrow at 9 am | leaving: "2026-05-29T09:00:00+00:00"
    en: I'm going to 12 Mill Lane for an hour and a half | destination: 12 Mill Lane, length: PT1H30M
    en: I'm going to 12 mill Lane |
    en: to "the old mill" | destination: the old mill
    en: not to Oslo |
    en: Oslo |
    en: Destination: oslo | destination: oslo
""")
def test_a_name_is_known_by_its_capitals_and_its_preposition(talk, said, values):
    assert talk(TRIP).start(locale=said[:2]).changes(said[4:]) == values


@cases("""
    Kim Berg | name: Kim Berg
    kim berg | name: kim berg
    Will Smith | name: Will Smith
    My name is Anna de la Mer. | name: Anna de la Mer
    it's under berg, thanks | name: berg
    no wait, 3 people | guests: 3
    why do you need it? |
    I don't know |
    let me ask my wife first |
    I had fish and vegan food yesterday |
    hello |
""")
def test_a_question_for_a_name_takes_a_name_and_no_remark(talk, said, values):
    assert talk(DINNER).start(**SO_FAR).changes(said) == values


@pytest.mark.parametrize(
    "said", ["yes", "Yes please!", "That looks right, thanks.", "no problem", "OK. Is there parking?", "yes, 2 people"]
)
def test_a_plain_yes_agrees(talk, said):
    user = talk(DINNER).start(**SO_FAR, name="Kim")
    user.say(said)
    assert user.outcome == "booked"


@cases("""
    no |
    that's not right |
    yes, but make it five | guests: 5
    Yes, at 8 pm | hour: "20:00:00"
    yes, under the name Berg | name: Berg
    yes, 3 dogs |
    yes, if it is free |
    yes, but is it refundable? |
    yes, and a high chair |
    yes, not Friday |
    Yes. Could it be Saturday? |
    is that right? |
    ok? |
    my wife said yes |
    right now I need to think |
    good morning |
    great, one moment |
""")
def test_anything_beside_a_yes_takes_it_back(talk, said, values):
    user = talk(DINNER).start(**SO_FAR, name="Kim")
    assert user.changes(said) == values
    assert user.outcome is None


@cases("""
    3 April 1985 | born: "1985-04-03"
    12 claims | claims: 12
    the plate is XY12 | plate: XY12
""")
def test_a_pattern_that_was_not_asked_for_takes_no_figures_from_other_values(talk, said, values):
    user = talk("""
        flow: car
        fields: {plate: {pattern: "^[A-Z0-9]{2,8}$"}, born: {format: date}, claims: {type: integer}}
        steps: [{ask: plate}, {ask: [born, claims]}, {end: done}]
    """)
    assert user.start(plate="AB1").changes(said) == values
