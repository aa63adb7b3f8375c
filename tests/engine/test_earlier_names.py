"""A caller with an older tool definition sends a field by the name that it `was`."""

import pytest

from scenario import asked, rejected

FLOW = """
    fields:
      postcode: {was: zip}
      zipper: {optional: true, was: fly}
      home: {was: address, fields: {town: {was: city}}}
      pets: {was: animals, type: array, fields: {name: {was: called}}}
    steps:
      - ask: [postcode, zipper, home]
      - end: done
"""


@pytest.mark.parametrize(
    ("sent", "state"),
    [
        ({"zip": "11122"}, {"postcode": "11122"}),
        ({"address": {"city": "Lund"}}, {"home": {"town": "Lund"}}),
        ({"home.city": "Lund"}, {"home": {"town": "Lund"}}),
        ({"animals": [{"called": "Rex"}, {"name": "Bo"}]}, {"pets": [{"name": "Rex"}, {"name": "Bo"}]}),
        ({"animals.0.called": "Rex"}, {"pets": [{"name": "Rex"}]}),
    ],
)
def test_a_value_under_an_earlier_name_is_taken(scenario, sent, state):
    talk = scenario(FLOW)
    assert rejected(talk.start(sent)) == {} and state.items() <= talk.state.items()


def test_an_earlier_name_can_be_skipped_and_forgotten(scenario):
    talk = scenario(FLOW)
    assert asked(talk.start({"zip": "11122"}, skip=["fly"])) == ["home.town"]
    assert asked(talk.say(forget=["zip"])) == ["postcode", "home.town"]


def test_two_names_with_two_values_are_refused(scenario):
    assert rejected(scenario(FLOW).start({"zip": "1", "postcode": "2"})) == {"postcode": "invalid"}
