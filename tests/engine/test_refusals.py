"""A refusal costs no other value, says what would do, and gives nothing private away."""

import json

from heelwork.engine.effects import Failed, Refused
from scenario import DOG, PET, rejected


def test_a_run_after_a_refused_reopening_has_a_new_key(scenario):
    talk = scenario(
        """
        fields: {w: {type: integer}}
        steps: [{ask: w}, {id: hold, http: "POST http://shop.example/h", with: [w]}, {end: done}]
        """,
        hold=[{}, Refused("w", "Not now."), {}],
    )
    talk.start({"w": 1})
    talk.reset({"w": 2})
    talk.say()
    talk.reset({"w": 2})
    assert len(set(talk.keys("hold"))) == len(talk.keys("hold")) == 3


def test_year_zero_is_refused_by_name(scenario):
    assert rejected(scenario(PET).start(DOG | {"birthDate": "0000-01-01"})) == {"birthDate": "invalid"}


def test_a_large_number_is_shown_or_refused(scenario):
    talk = scenario("""
        fields: {n: {type: number}, ok: {type: boolean}}
        steps: [{ask: n}, {confirm: ok, show: [n]}, {end: done}]
        """)
    assert talk.start({"n": 1e30})["status"] != "error"


def test_a_bad_breed_refused_a_call_later_restores_the_old_one(scenario):
    talk = scenario(PET)
    talk.start(DOG)
    talk.reset({"breed": "Xyzzy", "country": "GER"})
    assert rejected(talk.say({"insuranceType": "health"})) == {"breed": "invalid"}
    assert talk.state.get("breed") == "Beagle"


def test_a_refusal_after_an_outage_restores_the_old_value(scenario):
    talk = scenario(
        """
        fields: {w: {type: integer}, n: {}, z: {}}
        steps: [{ask: [w, n]}, {id: v, http: "POST http://shop.example/v", with: [w]}, {ask: z}, {end: done}]
        """,
        v=[{}, Failed("is down"), Refused("w", "No."), {}],
    )
    talk.start({"w": 1, "n": "a"})
    talk.reset({"w": 2})
    talk.reset({"n": "b"})
    assert talk.state.get("w") == 1


def test_a_failed_check_costs_no_value_beside_it(scenario):
    talk = scenario("""
        fields:
          n: {type: integer, default: 1, check: {that: n <= 8, message: Too many.}}
          seat: {when: n > 1}
          z: {}
        steps: [{ask: [seat, z]}, {end: done}]
        """)
    talk.start({"n": 4, "seat": "a"})
    assert rejected(talk.say({"n": 20, "seat": "b"})) == {"n": "invalid"}


def test_a_step_s_refusal_costs_no_value_beside_it(scenario):
    talk = scenario(
        """
        fields:
          c: {enum: [SE, NO]}
          speed: {default: std, cases: [{when: c == 'SE', enum: [std, ex]}, {enum: [std]}]}
          z: {}
        steps: [{ask: c}, {id: v, http: "POST http://shop.example/v", with: [c], pure: true}, {ask: z}, {end: done}]
        """,
        v=lambda c: Refused("c", "No.") if c == "NO" else {},
    )
    talk.start({"c": "SE"})
    assert rejected(talk.reset({"c": "NO", "speed": "ex"})) == {"c": "invalid"}


def test_a_parser_s_refusal_is_masked(scenario):
    talk = scenario(
        """
        fields: {ssn: {private: true, parse: read}}
        steps: [{ask: ssn}, {end: done}]
        """,
        """
        from heelwork import Refuse
        def read(value):
            raise Refuse("ssn", "{value} is no number.", value=value)
        """,
    )
    assert "99887" not in json.dumps(talk.start({"ssn": "99887"}))


def test_an_exception_s_text_holds_no_private_value(scenario, caplog):
    talk = scenario(
        """
        fields: {pin: {private: true}}
        steps: [{ask: pin}, {call: go, with: [pin]}, {end: done}]
        """,
        """
        import json
        def go(pin):
            raise ValueError(json.dumps(pin))
        """,
    )
    talk.start({"pin": "é99887"})
    assert "99887" not in caplog.text


def test_a_time_is_taken_or_the_refusal_has_an_example(scenario):
    talk = scenario("""
        fields: {t: {format: time}}
        steps: [{ask: t}, {end: done}]
        """)
    reply = talk.start({"t": "10:30"})
    assert all(":" in each["message"] for each in reply.get("rejected", []))


def test_a_key_is_used_up_by_an_invalid_call(scenario):
    talk = scenario(PET)
    talk.send("finish", key="k")
    assert talk.start(key="k").get("code") == "conflict"


def test_a_late_refusal_brings_back_what_the_correction_erased(scenario):
    talk = scenario(
        """
        fields: {country: {}, postcode: {resets_with: [country]}, z: {}}
        steps:
          - ask: [country, postcode]
          - {id: v, http: "POST https://shop.example/v", with: [country], pure: true}
          - ask: z
          - end: done
        """,
        v=lambda country: Refused("country", "No.") if country == "NO" else {},
    )
    talk.start({"country": "SE", "postcode": "11122"})
    assert talk.reset({"country": "NO"})["cleared"] == ["postcode"]
    assert rejected(talk.say({"postcode": "0150"})) == {"country": "invalid", "postcode": "stale"}
    assert talk.state == {"country": "SE", "postcode": "11122"}


def test_a_refused_language_is_refused_in_the_sessions_own(scenario):
    talk = scenario(PET)
    talk.start({"locale": "sv"})
    assert talk.say({"locale": "xx"})["rejected"][0]["message"].startswith("Välj")
