"""A dialogue's `say` turn."""

from typer.testing import CliRunner

from heelwork_api.cli import app
from scenario import write_flow

FLOW = """
    flow: seats
    fields: {seats: {type: integer, question: "How many seats?"}, agreed: {type: boolean}}
    steps: [{ask: seats}, {confirm: agreed, show: [seats]}, {end: done}]
"""
DIALOGUE = """
dialogue: A sentence corrects
turns:
  - {say: hello, asks: seats}
  - {say: no idea at all whatsoever, says: did not understand}
  - {say: two please, state: {seats: 2}, shows: agreed}
  - {say: "yes, but make it 3", state: {seats: %d}, shows: agreed}
  - {continue: {agreed: true}, ends: done}
"""


def test_a_dialogue_can_say_a_sentence_and_expect_what_was_read(tmp_path):
    write_flow(folder := tmp_path / "seats", FLOW)
    (folder / "dialogues").mkdir()
    for seats, code in ((3, 0), (4, 1)):
        (folder / "dialogues/words.yaml").write_text(DIALOGUE % seats)
        result = CliRunner().invoke(app, ["test", str(folder)])
        assert result.exit_code == code, result.output
