"""The examples of docs/values.md and docs/time.md do what their pages say."""

import re

from docs import ROOT, blocks


def test_each_value_of_the_table_is_stored_and_written_as_it_says(scenario):
    rows = re.findall(r"^\| `(.*)` \| `(.*)` \| (.*) \|$", (ROOT / "docs/values.md").read_text("utf-8"), re.MULTILINE)
    sent, stored, written = zip(*rows, strict=True)
    chat = scenario(blocks("docs/values.md", "yaml")[0])
    reply = chat.start(dict(zip(("room", "start", "length", "budget"), sent, strict=True)))
    assert tuple(map(str, reply["result"].values())) == stored
    assert [each for each in written if each not in " ".join(reply["text"].split())] == []


def test_an_unpaid_seat_is_released_and_a_paid_one_outlasts_the_printer(conversation, tmp_path):
    (tmp_path / "flow.yaml").write_text(blocks("docs/time.md", "yaml")[0], "utf-8")
    stubs = {"hold": {}, "release": {}, "print": {"$fails": "unavailable"}}
    unpaid, paid = conversation(tmp_path, stubs), conversation(tmp_path, stubs)

    unpaid.start({"seat": "7A"})
    unpaid.wait(15 * 60 + 1)
    assert unpaid.answer({})["outcome"] == "released"

    paid.start({"seat": "7B"})
    paid.post("paid")
    paid.wait(24 * 3600)
    paid.stub({"print": {}})
    paid.wait(3600)
    paid.stub(stubs)  # So only the worker can have printed it.
    assert paid.answer({})["outcome"] == "sold"
