"""One flow within another: its names, what passes in and out, and what is remembered."""

import pytest

from heelwork import FlowError, load_flows, tool_definition
from heelwork.authoring.check import check
from heelwork.authoring.graph import graph
from scenario import asked, rejected, shown, write_flow

ADDRESS = """
    flow: address
    fields:
      country: {enum: [SE, FR], question: "Which country?"}
      street: {question: "Which street in {country}?", label: Street}
      floor: {type: integer, when: country == 'FR', question: "Which floor?"}
      zone: {}
      right: {}
    steps:
      - ask: country
      - ask: [street, floor]
      - {call: locate, with: [country, street], sets: [zone], on: {failure: nowhere}}
      - {confirm: right, show: [street, floor]}
      - {end: found, result: [street, zone]}
      - {end: nowhere, text: "We do not go to {street}."}
"""
LOCATE = """
    from heelwork import Refuse, Unavailable
    def locate(country, street):
        if street == "Moon": raise Unavailable("no")
        if (country, street) == ("FR", "Gatan"): raise Refuse("country", "Not there.")
        return f"{country}-{street}"
"""
PARCEL = """
    fields: {home: {enum: [SE, FR, NO], question: "From where?"}, pickUp: {}, dropOff: {}, paid: {}}
    steps:
      - ask: home
      - {id: sender, flow: address, with: {country: home}, sets: {pickUp: zone}, on: {nowhere: refused}}
      - {id: receiver, flow: address, sets: {dropOff: zone}, on: {nowhere: {goto: receiver, forget: receiver}}}
      - {id: ship, call: send, with: [pickUp, dropOff], once: true}
      - {confirm: paid}
      - {end: shipped, result: [pickUp, dropOff]}
      - end: refused
"""
SIGN_IN = """
    flow: sign_in
    fields: {email: {question: "Email?"}, code: {private: true, question: "Code?"}, user: {}, store: {default: main}}
    steps:
      - ask: [email, code]
      - {end: wrong, when: code != '1'}
      - {end: known, result: {user: email}}
"""
TASK = """
    fields: {user: {}, store: {default: main}, topic: {question: "What?"}}
    steps:
      - {flow: sign_in, with: [store], sets: [user], remember: 30m}
      - {end: stranger, when: not user}
      - ask: topic
      - {end: done, result: [user]}
"""
SEND = "def send(**_): pass"
ANN = {"sign_in.email": "ann", "sign_in.code": "1"}


@pytest.fixture
def project(tmp_path):
    """Writes a flow beside those that it can use, and gives its folder."""

    def write(text, **others):
        for name, other in ({"address": ADDRESS, "sign_in": SIGN_IN} | others).items():
            write_flow(tmp_path / name, other, LOCATE)
        return write_flow(tmp_path / "main", text, SEND)

    return write


def at_the_receiver(talk):
    talk.start({"home": "SE", "sender.street": "Gatan"})
    return talk.say({"sender.right": True})


def test_one_flow_used_twice_has_two_sets_of_fields_and_its_own_functions(scenario, project):
    talk = scenario(project(PARCEL))
    assert talk.start({"home": "SE"})["question"] == "Which street in SE?"
    assert rejected(talk.say({"sender.country": "FR"})) == {"sender.country": "read_only"}
    assert talk.say({"sender": {"street": "Gatan"}})["data"] == {"street": "Gatan"}
    assert asked(talk.say({"sender.right": True, "receiver.country": "FR"})) == ["receiver.street", "receiver.floor"]
    assert shown(talk.say({"receiver.street": "Rue", "receiver.floor": 2})) == "receiver.right"
    assert shown(talk.say({"receiver.right": True})) == "paid"
    assert talk.inputs("ship") == [{"pickUp": "SE-Gatan", "dropOff": "FR-Rue"}]
    locked = {"home": "FR", "sender.street": "x", "receiver.floor": 3}
    assert rejected(talk.reset(locked)) == dict.fromkeys(locked, "locked")
    updates = tool_definition(talk.flow)["inputSchema"]["properties"]["stateUpdates"]["properties"]
    assert list(updates["sender"]["properties"]) == ["street", "floor", "right"]


def test_a_correction_outside_withdraws_what_rested_on_it_inside_and_after(scenario, project):
    talk = scenario(project(PARCEL))
    talk.start({"home": "SE", "sender.street": "Ring"})
    talk.say({"sender.right": True})
    reply = talk.reset({"home": "FR"})
    assert asked(reply) == ["sender.floor"] and {"pickUp", "sender.zone", "sender.right"} <= set(reply["cleared"])
    assert shown(talk.say({"sender.floor": 1})) == "sender.right"
    assert talk.inputs("sender.locate")[-1] == {"country": "FR", "street": "Ring"}


def test_a_refusal_of_a_passed_value_takes_back_the_answer_that_it_came_from(scenario, project):
    talk = scenario(project(PARCEL))
    reply = talk.start({"home": "FR", "sender.street": "Gatan", "sender.floor": 1})
    assert rejected(reply) == {"home": "invalid"} and asked(reply) == ["home"]


def test_a_value_that_breaks_the_sub_flows_rules_does_not_get_in(scenario, project):
    talk = scenario(project(PARCEL))
    assert "'sender.country' does not fit" in talk.start({"home": "NO"})["error"]
    assert asked(talk.reset({"home": "SE"})) == ["sender.street"]


def test_an_outcome_takes_its_edge_and_its_text_is_the_notice(scenario, project):
    talk = scenario(project(PARCEL))
    reply = talk.start({"home": "SE", "sender.street": "Moon"})
    assert (reply["outcome"], reply["notice"]) == ("refused", "We do not go to Moon.")
    at_the_receiver(talk)
    reply = talk.say({"receiver.country": "SE", "receiver.street": "Moon"})
    assert asked(reply) == ["receiver.country"] and reply["notice"] == "We do not go to Moon."


def test_each_item_has_its_own_run_which_is_no_part_of_the_item(scenario, project):
    flow = """
        fields: {stops: {type: array, minItems: 2, fields: {name: {}, zone: {}}}}
        steps:
          - each: stops
            steps: [{ask: stops.name}, {flow: address, with: {country: "'SE'"}, sets: {stops.zone: zone}}]
          - {end: done, result: [stops]}
    """
    talk = scenario(project(flow))
    assert asked(talk.start({"stops": [{"name": "a"}, {"name": "b"}, {"name": "c"}]})) == ["stops.0.address.street"]
    for place, street in enumerate("AB"):
        talk.say({f"stops.{place}.address.street": street})
        talk.say({f"stops.{place}.address.right": True})
    assert asked(talk.reset(forget=["stops.0"])) == ["stops.1.address.street"]
    talk.say({"stops.1.address.street": "C"}, pauseId=talk.reply["pauseId"])
    result = talk.say({"stops.1.address.right": True})["result"]
    assert result == {"stops": [{"name": "b", "zone": "SE-B"}, {"name": "c", "zone": "SE-C"}]}
    assert len(talk.inputs("address.locate")) == 3


def test_scopes_chain_through_a_list_within_a_sub_flow_and_a_flow_within_that(scenario, project):
    tour = """
        flow: tour
        fields: {stops: {type: array, minItems: 1, fields: {zone: {}}}, more: {}}
        steps:
          - {each: stops, another: more, steps: [{flow: address, sets: {stops.zone: zone}}]}
          - {person: ok, role: guide}
          - {end: planned, result: [stops]}
    """
    flow = "fields: {stops: {type: array}}\nsteps: [{flow: tour, sets: stops}, {end: done, result: stops}]"
    talk = scenario(project(flow, elsewhere=tour))
    talk.start({"tour.stops.0.address": {"country": "SE", "street": "A"}})
    assert asked(talk.say({"tour.stops.0.address.right": True})) == ["tour.more"]
    assert talk.say({"tour.more": False})["step"] == "tour.ok"
    talk.decide("done", "guide")
    assert talk.current["result"] == {"stops": [{"zone": "SE-A"}]}


def test_a_decision_covers_what_reaches_a_later_step_through_a_sub_flow(scenario, project):
    echo = "flow: echo\nfields: {sum: {type: integer}}\nsteps: [{end: said, result: sum}]"
    flow = """
        fields: {sum: {type: integer}, total: {type: integer}, go: {}}
        steps:
          - ask: sum
          - {person: ok, role: boss}
          - {flow: echo, with: sum, sets: {total: sum}}
          - ask: go
          - {call: send, with: total, needs: ok}
          - end: paid
    """
    talk = scenario(project(flow, echo=echo))
    talk.start({"sum": 1})
    talk.decide("done", "boss")
    assert talk.reset({"sum": 900, "go": "x"})["status"] == "waiting"


def test_the_language_the_host_and_privacy_reach_into_a_sub_flow(scenario, project, tmp_path):
    inner = """
        flow: inner
        fields: {locale: {default: en}, user: {from: host}, pin: {}, a: {question: Order}}
        steps: [ask: a, {end: x, result: [user, pin]}]
    """
    flow = """
        fields: {locale: {enum: [en, sv], default: en}, pin: {private: true}, b: {question: Order}, who: {}, copy: {}}
        steps: [{flow: inner, with: pin, sets: {who: user, copy: pin}}, ask: b, {end: done, result: [who, copy]}]
    """
    for folder, id, text in (("inner", "inner", "Ordning"), ("main", "test", "Beställning")):
        (file := tmp_path / folder / f"locales/sv/LC_MESSAGES/{id}.po").parent.mkdir(parents=True)
        file.write_text(f'msgid "Order"\nmsgstr "{text}"\n', "utf-8")
    talk = scenario(project(flow, inner=inner))
    assert talk.start({"locale": "sv", "pin": "4711"}, host={"user": "ann"})["question"] == "Ordning"
    assert talk.say({"inner.a": "1"})["question"] == "Beställning"
    assert talk.say({"b": "2"})["result"] == {"who": "ann", "copy": "•••"} and "4711" not in str(talk.state)


@pytest.mark.parametrize(
    ("outer", "inner"),
    [
        (PARCEL.replace("id: sender,", "id: origin, was: sender,"), ADDRESS),
        (PARCEL, ADDRESS.replace("street", "road").replace("label: Street", "label: Street, was: street")),
    ],
    ids=["the step", "a field within"],
)
def test_a_rename_with_was_repeats_nothing(scenario, project, tmp_path, outer, inner):
    talk = scenario(project(PARCEL))
    at_the_receiver(talk)
    version, folder = talk.flow.version, project(outer, address=inner)
    (tmp_path / "address/actions.py").write_text("def locate(**_): raise AssertionError")
    talk.deploy(folder)
    assert asked(talk.say()) == ["receiver.country"] and len(talk.sent) == 1 and talk.flow.version != version


@pytest.mark.parametrize(
    ("step", "fault"),
    [
        ("{flow: adress}", "unknown flow 'adress': did you mean 'address'"),
        ("{flow: loop}", "a cycle, test runs loop runs test"),
        ("{flow: address}, {flow: address}", "give the step another `id`"),
        ("{flow: address, with: {land: a}}", "unknown path 'land'"),
        ("{flow: address, sets: a}", "no end of 'address' gives 'a'"),
        ("{flow: address, on: {nowere: done}}", "did you mean 'nowhere'"),
        ("{flow: address}, {goto: address.found}", "unknown step 'address.found'"),
        ("{flow: open}", "'open' could run past its last step"),
        ("{flow: nosy}", "unknown path 'a'"),
        ("{flow: hosted}", "takes 'a' from the host"),
    ],
)
def test_a_use_that_cannot_work_does_not_load(project, step, fault):
    others = {
        "loop": "flow: loop\nsteps: [flow: test, end: x]",
        "open": "flow: open\nfields: {b: {}}\nsteps: [{end: x, when: b}]",
        "nosy": "flow: nosy\nsteps: [{end: x, result: a}]",
        "hosted": "flow: hosted\nfields: {a: {from: host}}\nsteps: [end: x]",
    }
    with pytest.raises(FlowError, match=fault):
        load_flows(project(f"fields: {{a: {{}}}}\nsteps: [{step}, end: done]", **others))


def test_a_failure_that_has_no_edge_does_not_load(project):
    failing = SIGN_IN.replace("{end: wrong,", "{end: wrong, success: false,")
    with pytest.raises(FlowError, match=r"after 'sign_in' has failed with 'wrong': add `on: \{wrong: STEP}`"):
        load_flows(project(TASK, sign_in=failing))
    assert load_flows(project(TASK.replace("remember: 30m", "on: {wrong: stranger}"), sign_in=failing))


def test_check_and_the_graph_follow_values_through_a_sub_flow(project):
    (flow,) = load_flows(project(PARCEL.replace("SE, FR, NO", "SE, FR")))
    report = check(flow)
    assert report.warnings == [] and report.verdict.startswith("explored every path")
    labels = {node.id: node.label for node in graph(flow).nodes}
    links = {(labels[edge.source], edge.label, labels[edge.target]) for edge in graph(flow).edges}
    assert {("return found", "", "flow address"), ("return nowhere", "nowhere", "end refused")} <= links
    (flow,) = load_flows(project(PARCEL.replace(", on: {nowhere: refused}", "").replace("- end: refused", "")))
    assert "pickUp can be unset when 'ship' runs" in str(check(flow))


class TestRemember:
    @pytest.fixture
    def talk(self, scenario, project):
        return scenario(project(TASK))

    def start(self, talk, updates=None, subject="ann", **who):
        call = {"action": "start", "stateUpdates": updates}
        return talk.run(talk.runtime.call("test", call, subject=subject, **who))

    def test_a_result_is_used_again_by_its_subject_and_caller_for_its_inputs_and_time(self, talk):
        self.start(talk, ANN)
        talk.now += 1700
        assert self.start(talk, {"topic": "x"})["result"] == {"user": "ann"}
        for other in ({"subject": "bo"}, {"subject": None}, {"caller": "other"}, {"updates": {"store": "outlet"}}):
            assert asked(self.start(talk, **other)) == list(ANN)
        talk.now += 200
        assert asked(self.start(talk)) == list(ANN)

    def test_nothing_is_remembered_of_a_failure_or_without_a_subject(self, talk):
        assert self.start(talk, ANN | {"sign_in.code": "2"})["outcome"] == "stranger"
        self.start(talk, ANN, subject=None)
        assert asked(self.start(talk)) == asked(self.start(talk, subject=None)) == list(ANN)

    def test_another_answer_runs_the_flow_after_all(self, talk):
        self.start(talk, ANN)
        reply = self.start(talk, {"sign_in.email": "ann"})
        assert asked(reply) == ["topic"]
        call = {"action": "reset", "stateUpdates": {"sign_in.email": "work"}}
        reply = talk.run(talk.runtime.call("test", call, subject="ann"))
        assert asked(reply) == ["sign_in.code"] and reply["cleared"] == ["user"]

    def test_an_edge_that_forgets_the_flow_asks_again(self, scenario, project):
        talk = scenario(
            project("""
            fields: {user: {}, isMe: {}}
            steps:
              - {flow: sign_in, sets: [user], remember: 30m}
              - {confirm: isMe, show: [user], on: {declined: {goto: sign_in, forget: sign_in}}}
              - end: done
        """)
        )
        self.start(talk, ANN)
        assert self.start(talk)["data"] == {"user": "ann"}
        call = {"action": "continue", "stateUpdates": {"isMe": False}}
        assert asked(talk.run(talk.runtime.call("test", call, subject="ann"))) == list(ANN)

    def test_erasing_a_subject_erases_what_is_remembered(self, talk):
        self.start(talk, ANN)
        talk.run(talk.runtime.erase_subject(subject="ann"))
        assert asked(self.start(talk)) == list(ANN)

    def test_check_sees_through_it(self, talk):
        assert check(talk.flow).warnings == []


SEAT = """
    flow: seat
    exits: {cancel: release, skip: {goto: release, label: Any seat}}
    fields: {row: {type: integer, question: "Which row?"}, hold: {}, right: {}}
    steps:
      - ask: row
      - {id: reserve, http: "POST ${URL}", with: [row], sets: [hold]}
      - confirm: right
      - {end: seated, result: [hold]}
      - {id: release, when: hold, http: "POST ${URL}", with: [hold]}
      - end: unseated
"""
TRIP = """
    fields:
      fare: {type: integer, question: "Which fare?"}
      agreed: {}
      legs: {type: array, minItems: 1, fields: {town: {question: "Where to?"}, held: {optional: true}}}
      more: {question: "More?"}
    steps:
      - ask: fare
      - {confirm: agreed, show: [fare]}
      - each: legs
        another: more
        steps:
          - ask: legs.town
          - {flow: seat, sets: {legs.held: hold}, on: {unseated: onward}}
          - {id: onward, ask: legs.town}
      - {id: pay, http: "POST ${URL}", with: [fare, legs], once: true}
      - end: booked
"""


class TestExits:
    @pytest.fixture
    def seated(self, scenario, project):
        def start(flow=TRIP):
            stubs = {"seat.reserve": lambda row: {"hold": f"h{row}"}, "seat.release": {}, "pay": {}}
            talk = scenario(project(flow, seat=SEAT), **stubs)
            talk.start({"fare": 5, "legs": [{"town": "Ely"}]})
            assert talk.say(exit="skip")["code"] == "conflict"
            assert shown(talk.say({"agreed": True, "legs.0.seat.row": 1})) == "legs.0.seat.right"
            return talk

        return start

    def test_a_sub_flows_exit_applies_within_each_use_of_it_and_takes_its_edge(self, seated):
        talk = seated()
        assert asked(talk.say(exit="skip")) == ["more"]
        talk.say({"legs.1": {"town": "Rye", "seat.row": 2}})
        assert talk.run(talk.runtime.standing(talk.id, "")).exits == {"cancel": "Cancel", "skip": "Any seat"}
        talk.say(exit="skip")
        talk.say({"legs.2": {"town": "Wem", "seat.row": 3}})
        assert talk.say({"legs.2.seat.right": True, "more": False})["outcome"] == "booked"
        assert talk.inputs("seat.release") == [{"hold": "h1"}, {"hold": "h2"}]
        assert talk.inputs("pay")[0]["legs"] == [{"town": "Ely"}, {"town": "Rye"}, {"town": "Wem", "held": "h3"}]

    def test_it_does_not_carry_a_correction_past_its_confirmation(self, seated):
        talk = seated()
        assert talk.reset({"fare": 900, "more": False}, exit="skip")["code"] == "conflict"
        assert (talk.state["fare"], talk.inputs("pay")) == (5, [])

    def test_its_cancel_releases_what_it_holds_and_the_plain_one_returns_after_it(self, seated):
        talk = seated()
        talk.say(exit="cancel")
        assert talk.inputs("seat.release") == [{"hold": "h1"}]
        assert talk.say(exit="cancel", pauseId=talk.reply["pauseId"])["outcome"] == "cancelled"
        assert "a cancel would leave the side effect of 'seat.reserve' behind" in str(check(talk.flow))

    def test_the_outer_flows_exit_of_that_name_comes_first(self, seated):
        talk = seated(TRIP + "      - end: left\n    exits: {cancel: left}")
        assert talk.say(exit="cancel")["outcome"] == "left"

    def test_a_renamed_step_keeps_the_exit_that_was_taken(self, seated, project):
        talk = seated()
        talk.say(exit="skip")
        talk.deploy(project(TRIP.replace("{flow: seat,", "{flow: seat, id: chair, was: seat,"), seat=SEAT))
        assert talk.say({"more": False})["outcome"] == "booked" and len(talk.inputs("seat.release")) == 1

    def test_a_flow_that_would_go_on_after_it_unawares_does_not_load(self, project):
        with pytest.raises(FlowError, match=r"left by its exit 'cancel': add `on: {unseated: STEP}`"):
            load_flows(project(TRIP.replace(", on: {unseated: onward}", ""), seat=SEAT))
