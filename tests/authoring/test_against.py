"""`heelwork check --against`: what a new version does to paused sessions."""

import shutil
import subprocess

import pytest

OLD = """
    fields:
      size: {enum: [small, large], question: Size?}
      note: {question: Note?}
      price: {type: integer}
      ok: {}
    steps:
      - ask: size
      - {id: draft, call: work, with: {x: size}}
      - {call: quote, with: {country: size}, sets: [price], pure: true}
      - ask: note
      - {confirm: ok, show: [size, price]}
      - {id: pay, call: work, once: true}
      - {wait: paid, timeout: 1d}
      - end: done
"""


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("[small, large]", "[medium, large]", "note: a session paused at 'ok' is asked again: size"),
        ("{x: size}", "{x: len(size)}", "warning: a session paused at 'ask note' is sent again: draft"),
        ("{country: size}", "{country: len(size)}", "note: a session paused at 'ok' is priced again"),
        ("      - {id: pay, call: work, once: true}\n", "", "warning: a session paused at 'paid' is stranded: A step"),
        ("wait: paid", "wait: settled", "warning: a session paused at 'paid' is stranded: it now waits for 'settled'"),
        ("note", "remark", "paused at 'ok' is left without an answer, which a `was` would keep: note"),
        ("Size?", "Which size?", "test: paused sessions go on as they were"),
        ("id: draft,", "id: save, was: draft,", "test: paused sessions go on as they were"),
    ],
)
def test_it_says_what_a_change_does_at_each_pause(author, old, new, told):
    shutil.copytree(author.flow(OLD).folder, "old")
    status, output = author.flow(OLD.replace(old, new)).run("check", "flow", "--against", "old", "--strict")
    assert told in output and status == ("warning:" in output)


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("type: integer, maximum: 20", "type: integer, maximum: 10", "maximum"),
        ("type: integer, maximum: 20", "type: integer, maximum: 20, minimum: -5", "minimum"),
        ("type: number", "type: integer", "type"),
        ("maxLength: 90", "maxLength: 80", "maxLength"),
        ("type: string", "pattern: '^[^!]*$'", "pattern"),
        ("enum: [a, b, c]", "enum: [a, b]", "enum"),
        ("items: {enum: [a, b, c]}", "items: {enum: [a, b]}", "items"),
        ("type: integer", "type: integer, check: [{that: x != 13, message: Unlucky.}]", "check"),
        ("type: integer, maximum: 10", "type: number, maximum: 20", None),
        ("enum: [a, b]", "enum: [a, b, c], description: A letter.", None),
    ],
)
def test_it_names_a_narrowed_rule_wherever_the_answer_is_not_locked(author, old, new, key):
    flow = """
        fields: {x: {question: X?, RULES}, note: {question: Note?}}
        steps: [ask: x, ask: note, {call: work, with: {x: x}, once: true}, {wait: paid, timeout: 1d}, end: done]
    """
    shutil.copytree(author.flow(flow.replace("RULES", old)).folder, "old")
    output = author.flow(flow.replace("RULES", new)).run("check", "flow", "--against", "old").output
    told = f"paused at 'ask note' is asked again if its answer no longer fits: x ({key})"
    assert (told if key else "go on as they were") in output
    assert "paused at 'paid'" not in output


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("maxLength: 9", "maxLength: 8", "warning: a session paused at 'sent' is stranded if its host's value no"),
        ("maximum: 70", "maximum: 60", "is left with a result that may no longer fit: cost (maximum)"),
        ("value: 50", "value: 40", "is asked again if its answer no longer fits: count (check)"),
        (
            "[air, sea]",
            "[air]",
            "warning: a session paused at 'sent' is stranded if its event no longer fits: by (enum)",
        ),
        ("sets: [by]", "sets: [by, eta]", "stranded if its event no longer fits: eta (new)"),
        ("maximum: 70", "maximum: 80", "go on as they were"),
    ],
)
def test_it_names_the_narrowed_rules_of_what_others_give(author, old, new, told):
    flow = """
        fields:
          user: {from: host, maxLength: 9}
          most: {value: 50}
          count: {type: integer, question: How many?, check: {that: count <= most, message: Too many.}}
          cost: {type: integer, maximum: 70}
          by: {enum: [air, sea]}
          eta: {}
        steps: [ask: count, {call: work, sets: [cost]}, {wait: sent, sets: [by], timeout: 1d}, end: done]
    """
    shutil.copytree(author.flow(flow).folder, "old")
    assert told in author.flow(flow.replace(old, new)).run("check", "flow", "--against", "old").output


def test_the_old_version_may_be_a_git_revision(author):
    author.flow(OLD)
    for command in ("init -q", "add .", "-c user.name=A -c user.email=a@example.com commit -qm First"):
        subprocess.run(["git", *command.split()], check=True)
    author.flow(OLD.replace("{x: size}", "{x: len(size)}"))
    assert "is sent again: draft" in author.run("check", "flow", "--against", "HEAD").output
    status, output = author.run("check", "flow", "--against", "nowhere")
    assert status == 1 and "neither a folder nor a git revision" in output


def test_a_flow_that_is_gone_strands_its_sessions(author):
    shutil.copytree(author.flow("flow: first\nsteps: [end: done]").folder, "old")
    status, output = author.flow("steps: [end: done]").run("check", "flow", "--against", "old", "--strict")
    assert status == 1 and "first: warning: the flow is gone" in output
