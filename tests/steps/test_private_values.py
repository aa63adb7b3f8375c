"""What is made from a private value is private."""

import json

import pytest

FLOW = """
    fields:
      iban: {private: true}
      last: {default_from: payTo}
      payTo: RULES
      name: {when: iban != null}
      agreed: {type: boolean}
    steps:
      - ask: [iban, name, payTo, last]
      - {confirm: agreed, show: {name: name, to: payTo, last: last, both: "[iban, name]"}}
      - end: done
"""
IBAN = "XX001234567890"


@pytest.mark.parametrize(
    "rules, answers",
    [
        ("{default_from: iban}", {}),
        ("{cases: [{when: name == 'Ann', default_from: iban}]}", {}),
        ("{choices: '[iban]'}", {"payTo": IBAN}),
    ],
)
def test_a_default_a_choice_and_a_computed_row_are_as_private_as_their_source(scenario, rules, answers):
    chat = scenario(FLOW.replace("RULES", rules))
    reply = chat.start({"iban": IBAN, "name": "Ann"} | answers)
    assert reply["status"] == "widget"
    assert "Ann" in reply["text"]
    assert IBAN not in reply["text"] + json.dumps(chat.state)
