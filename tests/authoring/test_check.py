"""Each kind of finding of `heelwork check`, and the dialogue that comes with it."""

import textwrap
from typing import NamedTuple

import pytest

from authoring.large_flow import write_large_flow
from heelwork import load_flows
from heelwork.authoring.check import check
from heelwork.authoring.explorer import search
from heelwork.flow.document import read_map

FIELDS = """\
  yes: {type: boolean, question: Yes?}
  n: {type: integer, minimum: 1, maximum: 20, question: How many?}
  x: {when: yes, question: Which?}
"""


class Case(NamedTuple):
    """The line that is reported ends in `#!`."""

    message: str
    answers: list
    """What the shortest dialogue sends after its start."""
    steps: str
    fields: str = ""

    @property
    def text(self):
        fields = textwrap.indent(self.fields, "  ")
        return f"fields:\n{FIELDS}{fields}\nsteps:\n{textwrap.dedent(self.steps)}"


CASES = {
    "an unreachable step": Case(
        "step 'never' is unreachable",
        [{"yes": False}],
        """
        - ask: yes
        - {end: a, when: yes}
        - {end: b, when: not yes}
        - end: never #!
        """,
    ),
    "a step's condition that is never true": Case(
        "`n > 5 and n < 6` is never true here",
        [{"n": 1}],
        """
        - ask: n
        - {end: a, when: n > 5 and n < 6} #!
        - end: b
        """,
    ),
    "a condition that an earlier end rules out": Case(
        "`n > 9` is never true here",
        [{"n": 1}],
        """
        - ask: n
        - {end: a, when: n > 5}
        - {end: b, when: n > 9} #!
        - end: c
        """,
    ),
    "a field's condition that is never true": Case(
        "`n > 20` is never true, so m never applies",
        [{"n": 1}],
        "- ask: [n, m]\n- end: a",
        "m: {when: n > 20, question: Which?} #!",
    ),
    "a case behind a wider one": Case(
        "the case `n > 5` of m never applies",
        [{"n": 2}],
        "- ask: [n, m]\n- end: a",
        "m:\n  question: Which?\n  cases:\n    - {when: n > 1, enum: [a]}\n    - {when: n > 5, enum: [b]} #!",
    ),
    "an edge that cannot be taken": Case(
        "'pay' never takes its `5xx` edge",
        [],
        """
        - {id: pay, http: POST https://shop.example/, once: true, on: {5xx: a}} #!
        - end: a
        """,
    ),
    "a gap in a question": Case(
        "{x} can be unset here, which leaves a gap in the question",
        [{"yes": False}],
        "- ask: [yes, x]\n- ask: m\n- end: a",
        "m: {question: 'Why {x}?'} #!",
    ),
    "a gap in an address": Case(
        "{x} can be unset here, which leaves a gap in the address",
        [{"yes": False}],
        """
        - ask: [yes, x]
        - {id: get, http: "GET https://shop.example/{x}"} #!
        - end: a
        """,
    ),
    "an unset input that a function needs": Case(
        "x can be unset when 'needs' runs",
        [{"yes": False}],
        """
        - ask: [yes, x]
        - {call: needs, with: [x]} #!
        - end: a
        """,
    ),
    "an input that is asked for later": Case(
        "n can still be unset when 'work' reads it",
        [],
        """
        - {call: work, with: {x: n}} #!
        - ask: n
        - end: a
        """,
    ),
    "a sum with an unset part": Case(
        "`m + 1` can have no value here",
        [{"yes": False}],
        """
        - ask: [yes, m]
        - {end: a, result: {total: m + 1}} #!
        """,
        "m: {when: yes, type: integer, question: How many?}",
    ),
    "a condition that is decided after a side effect": Case(
        "yes can still be unset here, so the flow passes on to 'work'",
        [],
        """
        - {end: a, when: yes} #!
        - {call: work, once: true}
        - ask: yes
        - end: b
        """,
    ),
    "a path past the last step": Case(
        "a path has no end: the flow ran past its last step",
        [{"n": 5}],
        """
        - ask: n
        - {end: a, when: n > 5}
        - {end: b, when: n < 5} #!
        """,
    ),
    "a pause that nothing gets past": Case(
        "a path has no end: from 'pick', no answer leads on to one",
        [{"n": 1}],
        """
        - ask: n
        - {widget: pick, field: m, until: m and n > 3} #!
        - end: a
        """,
        "m: {type: boolean}",
    ),
    "a loop that a back end can take twice": Case(
        "a path has no end: the flow loops at step",
        [],
        """
        - {call: work, sets: [ready]}
        - {goto: work, when: not ready, forget: [work]} #!
        - end: a
        """,
        "ready: {type: boolean}",
    ),
    "a loop that forgets nothing that decides it": Case(
        "the user can never leave this loop, since nothing that it asks again can change `not ready`",
        [{"yes": True}, {"n": 1}],
        """
        - ask: yes
        - {call: work, with: {x: yes}, sets: [ready]}
        - {id: again, ask: n}
        - {goto: again, when: not ready, forget: [n]} #!
        - end: a
        """,
        "ready: {type: boolean}",
    ),
    "a loop that no answer leaves": Case(
        "so the user can never leave this loop",
        [{"yes": True}, {"n": 1}],
        """
        - ask: yes
        - {id: again, ask: n}
        - {call: work, with: {x: n}} #!
        - {goto: again, when: yes and n < 21, forget: [n]}
        - end: a
        """,
    ),
    "a jump to an end that may not hold": Case(
        "this jump can reach 'sorry' while `yes` does not hold",
        [{"yes": False}],
        """
        - ask: yes
        - {call: work, on: {failure: sorry}} #!
        - {end: sorry, when: yes}
        - end: a
        """,
    ),
    "an ask with no question": Case(
        "m is asked, and has no `question`",
        [{"n": 1}],
        "- ask: n\n- ask: m\n- end: a",
        "m: {type: boolean} #!",
    ),
}

SOUND = {
    "an optional input": "- ask: [yes, x]\n- {call: work, with: [x]}\n- end: a",
    "an input that its step's condition guards": "- ask: [yes, x]\n- {call: needs, when: yes, with: [x]}\n- end: a",
    "a branch at one value": "- ask: n\n- {end: a, when: n > 6 and n < 8}\n- end: b",
    "a bounded retry": "- {call: work, on: {failure: {goto: work, forget: [work], max: 1}}}\n- end: a",
    "a branch behind the same event, three times": """
        - {id: top, ask: n}
        - {call: work, with: {x: n}}
        - {wait: payment, sets: [paid], timeout: 1h}
        - {goto: top, when: not paid, forget: [n, work, payment], max: 2}
        - {end: unpaid, when: not paid}
        - end: a
    """,
}


def checked(author, text):
    (flow,) = load_flows(author.flow(text).folder)
    return check(flow)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_finding_has_its_line_and_the_shortest_dialogue_that_shows_it(author, case):
    (finding,) = checked(author, case.text).warnings
    assert case.message in finding.message
    assert case.text.splitlines()[finding.place.line - 1].endswith("#!")
    author.passes(finding.dialogue)
    start, *turns = read_map(author.folder / "dialogues" / "d.yaml")["turns"]
    assert start["start"] == {} and [turn["continue"] for turn in turns] == case.answers


@pytest.mark.parametrize("steps", SOUND.values(), ids=SOUND)
def test_a_sound_flow_has_no_finding_and_its_dialogues_can_be_generated(author, steps):
    report = checked(author, Case("", [], steps, "paid: {type: boolean}").text)
    assert [each for each in report.findings if "a cancel would leave" not in each.message] == []
    assert report.verdict.startswith("explored every path")
    run = author.run("test", "flow", "--generate", "--fail-under", 100)
    assert run.status == 0, run.output


def test_each_answer_that_decides_or_resets_something_is_corrected(author, monkeypatch):
    seen, hazards = [], search.hazards
    monkeypatch.setattr(search, "hazards", lambda walked: seen.append(walked.state.answers) or hazards(walked))
    checked(author, Case("", [], "- ask: [n, m, yes, x]\n- end: a", "m: {resets_with: [n], question: M?}").text)
    # They are asked together, so only a correction leaves `m` open.
    assert {"n": 2, "yes": True} in seen


def test_a_step_after_choices_from_bare_objects_is_reached(author):
    steps = "- {call: work, sets: [rows], pure: true}\n- ask: pick\n- ask: n\n- end: a"
    report = checked(
        author, Case("", [], steps, "rows: {items: {type: object}}\npick: {choices: rows, question: Which?}").text
    )
    assert report.findings == [] and report.verdict.startswith("explored every path")


def test_a_warning_fails_only_a_strict_check(author):
    author.flow(CASES["an ask with no question"].text)
    status, output = author.run("check", "flow")
    assert status == 0 and output.startswith("flow/flow.yaml:5: warning: m is asked") and "    turns:" in output
    assert author.run("check", "flow", "--strict") == (1, output)


@pytest.mark.parametrize("condition", ["n * m == 23", "today > '2030-01-01'"])
def test_an_opaque_condition_is_named_and_nothing_is_proved(author, condition):
    steps = f'- ask: [n, m]\n- {{end: a, when: "{condition}"}}\n- end: b'
    report = checked(author, Case("", [], steps, "m: {type: integer, minimum: 30, question: How many?}").text)
    assert report.warnings == [] and report.verdict.endswith("no proof")
    assert f"`{condition}` is opaque" in str(report) and "though there may be one" in str(report)


@pytest.mark.parametrize("limit", ["MAX_WORK", "MAX_WIDTH"])
def test_exploring_that_is_cut_short_says_so_and_calls_nothing_unreachable(author, monkeypatch, limit):
    monkeypatch.setattr(search, limit, 1)
    report = checked(author, Case("", [], "- ask: yes\n- ask: n\n- {end: a, when: not yes}\n- end: b").text)
    assert report.warnings == [] and "cut short" in report.verdict and report.verdict.endswith("no proof")


def test_a_dialogue_lends_the_value_that_no_sample_finds(author):
    actions = """
        from heelwork import Refuse

        def known(value):
            if value != "K-7":
                raise Refuse("code", "Unknown.")
            return value
    """
    author.flow("fields: {code: {parse: known, question: Code?}}\nsteps: [{ask: code}, {end: a}]", actions)
    assert "no sample value got past 'ask code'" in author.run("check", "flow").output
    author.passes("dialogue: d\nturns: [{start: {code: K-7}}]")
    assert "no warnings; explored every path" in author.run("check", "flow").output


def test_checking_runs_no_action(author):
    author.flow("steps: [{call: work, pure: true}, {end: a}]", "def work():\n    open('ran', 'w').close()")
    assert author.run("check", "flow", "--strict").status == 0
    assert not (author.folder.parent / "ran").exists()


def test_a_capability_needs_a_dialogue_that_demonstrates_it(author):
    author.flow("capabilities: [greeting]\nsteps: [{end: a}]")
    assert "flow.yaml:1: warning: no dialogue demonstrates 'greeting'" in author.run("check", "flow").output
    author.passes("dialogue: d\ndemonstrates: greeting\nturns: [{start: }]")
    assert author.run("check", "flow", "--strict").status == 0


def test_thirty_independent_branches_are_explored_without_their_billion_combinations(tmp_path):
    explored = search.Exploration(*load_flows(write_large_flow(tmp_path, fields=90)))
    assert not explored.is_cut_short and explored.states < 3000


def test_the_bundled_flows_pass_the_strict_check_and_cover_every_branch(author):
    for command in (["check", "--strict"], ["test", "--fail-under", 100]):
        status, output = author.run(*command)
        assert status == 0 and "pet_insurance_quote: " in output, output
