"""The page on testing, run from its own blocks."""

from pathlib import Path

from docs import blocks

TESTING = "docs/testing.md"


def test_the_examples_on_testing_work(author, conversation):
    author.run("init", "table")
    (dialogues,), (python,) = blocks(TESTING, "yaml"), blocks(TESTING, "python")
    Path("table/dialogues/manual.yaml").write_text(dialogues, "utf-8")
    assert author.run("test", "table/dialogues/manual.yaml") == (0, "table: 2 passed\n")
    exec(python, defined := {})
    defined["test_only_a_party_above_six_chooses_a_menu"](conversation)
