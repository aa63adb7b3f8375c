"""The pytest plugin."""

import os
import subprocess
import sys

import pytest

from heelwork.authoring.conversation import Unplayable


def test_pytest_collects_each_dialogue_and_reports_faults_with_their_lines(shop):
    shop.write(
        "dialogues/d.yaml", "dialogue: Right\nturns: [{start: }]\n---\ndialogue: Wrong\nturns: [{start: , ends: x}]"
    )
    shop.write("../other/dialogues/of_no_flow.yaml", "not: ours")
    shop.write("../broken/flow.yaml", "flow: broken\nsteps: [{end: x}]")
    shop.write("../broken/dialogues/d.yaml", "dialogue: d\nturn: []")
    command = [sys.executable, "-m", "pytest", "-v", "--continue-on-collection-errors", "-p", "heelwork"]
    # The other plugins that are installed take seconds to import.
    alone = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    output = subprocess.run(command, capture_output=True, text=True, env=alone).stdout
    assert "flow/dialogues/d.yaml::Right PASSED" in output and "flow/dialogues/d.yaml::Wrong FAILED" in output
    assert "flow/dialogues/d.yaml:5: ends" in output and "broken/dialogues/d.yaml:2: " in output
    assert "1 failed, 1 passed" in output and "1 error" in output


def test_the_fixture_talks_to_a_flow_under_the_rules_of_a_dialogue(shop, conversation):
    talk = conversation("flow", {"quote": {"price": 7}})
    assert talk.start({"country": "SE", "postcode": "11122"})["data"]["price"] == 7
    with pytest.raises(Unplayable, match="'send' has a side effect"):
        talk.answer({"confirmed": True})
    talk.stub({"send": {"order": "A1"}})
    assert talk.answer()["outcome"] == "sent" and talk.state["order"] == "A1"
