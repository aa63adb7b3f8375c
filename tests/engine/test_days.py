"""An answer is judged by the day on which it is given, and waiting alone withdraws nothing."""

import pytest

from heelwork.engine.effects import Failed
from scenario import asked, rejected, shown

DAY = 86400
VISIT = """
    ttl: 30d
    fields:
      day: {format: date, check: {that: day >= today, message: That has passed.}}
      rush: {type: boolean, when: day - today < 3, default: true}
      asked: {format: date, default_from: today}
      price: {type: integer}
      name: {}
      ok: {}
    steps:
      - ask: day
      - {id: hold, http: "POST ${URL}", with: {notice: day - today}, sets: [price]}
      - {confirm: ok, show: [day, rush, asked, price, today]}
      - ask: name
      - {end: booked, result: [day, rush, asked]}
"""


@pytest.fixture
def visit(scenario):
    """Begun on the 28th of May."""
    talk = scenario(VISIT, hold=lambda notice: {"price": 100 - notice})
    talk.start()
    return talk


def test_a_day_that_has_passed_since_the_start_is_refused(visit):
    visit.now += 7 * DAY
    assert rejected(visit.say({"day": "2026-06-01"})) == {"day": "invalid"}
    assert visit.say({"day": "2026-06-05"})["data"]["asked"] == "2026-06-04"
    assert visit.inputs("hold") == [{"notice": 1}]


def test_waiting_withdraws_no_answer_result_default_or_yes(visit):
    before = visit.say({"day": "2026-06-01"})
    visit.now += 3 * DAY
    assert visit.say() == before
    visit.now += 3 * DAY
    assert asked(visit.say({"ok": True})) == ["name"]
    visit.now += 3 * DAY
    assert visit.say({"name": "Ada"})["result"] == {"day": "2026-06-01", "asked": "2026-05-28"}
    assert visit.inputs("hold") == [{"notice": 4}]


def test_a_correction_is_worked_out_by_its_own_day(visit):
    visit.say({"day": "2026-06-01"})
    visit.now += 3 * DAY
    reply = visit.reset({"day": "2026-06-02"})
    assert (shown(reply), reply["data"]["rush"], reply["data"]["today"]) == ("ok", True, "2026-05-31")
    visit.reset({"day": "2026-06-01"})
    assert visit.inputs("hold") == [{"notice": 4}, {"notice": 2}, {"notice": 1}]


def test_an_old_answer_cannot_be_given_anew_once_its_day_has_passed(visit):
    visit.say({"day": "2026-05-29"})
    visit.now += 3 * DAY
    visit.reset({"day": "2026-06-09"})
    assert rejected(visit.reset({"day": "2026-05-29"})) == {"day": "invalid"}


def test_another_item_on_a_later_day_leaves_the_first_as_it_was(scenario):
    talk = scenario("""
        ttl: 30d
        fields:
          stops: {type: array, fields: {day: {format: date, check: {that: stops.day >= today, message: Gone.}}}}
          more: {}
        steps: [{each: stops, another: more, steps: [ask: stops.day]}, end: done]
    """)
    talk.start({"stops": [{"day": "2026-05-29"}]})
    talk.now += 5 * DAY
    assert asked(talk.say({"more": True})) == ["stops.1.day"]


def test_an_answer_whose_step_failed_keeps_its_day_until_the_step_is_tried_again(visit):
    visit.stubs["hold"] = [Failed.of_status(400), {"price": 1}]
    visit.say({"day": "2026-05-28"})
    visit.now += DAY
    assert shown(visit.say()) == "ok"


@pytest.mark.parametrize("given", ["Friday", "2026-05-29"])
def test_a_held_answer_is_checked_by_the_day_on_which_it_was_given(scenario, given):
    talk = scenario("""
        ttl: 30d
        fields:
          kind: {enum: [visit, claim]}
          day:
            format: date
            cases:
              - {when: kind == 'visit', check: {that: day >= today, message: That has passed.}}
              - {check: {that: day < today, message: That is to come.}}
          name: {}
        steps: [ask: kind, ask: day, ask: name, {end: done, result: [day]}]
    """)
    talk.start({"day": given})
    talk.now += 3 * DAY
    assert asked(talk.say({"kind": "visit"})) == asked(talk.say()) == ["name"]
    talk.now += DAY
    assert talk.say({"name": "Kim"})["result"] == {"day": "2026-05-29"}
