"""What the dialogues leave out, and the dialogues that `--generate` writes for it."""

import random
import re
import shutil

import pytest

from heelwork import load_flows
from heelwork.authoring.branches import branches, taken
from heelwork.authoring.explorer.search import Exploration
from heelwork.authoring.generate import generate
from heelwork.authoring.runner import collect, play
from heelwork.authoring.transcript import questions
from heelwork.flow import bundled
from random_flows import HOST, RandomFlow

TO_SWEDEN = """
    dialogue: To Sweden
    stubs: {send: {order: A1}}
    turns:
      - start: {country: SE, postcode: 11122}
      - {continue: {confirmed: true}, ends: sent}
"""


def test_coverage_names_the_line_of_each_step_and_branch_left_out(shop):
    assert shop.test(TO_SWEDEN, "--coverage") == (
        0,
        "shop: 1 passed\n"
        "flow/flow.yaml:5: not covered: `country == 'NO'` is true\n"
        "flow/flow.yaml:18: not covered: 'send' takes its `409` edge\n"
        "flow/flow.yaml:20: not covered: step 'sold_out' is reached\n"
        "shop: 70% covered (6 of 7 steps, 1 of 3 branches)\n",
    )


@pytest.mark.parametrize(("least", "status"), [(70, 0), (70.1, 1)])
def test_fail_under_fails_below_its_figure(shop, least, status):
    assert shop.test(TO_SWEDEN, "--fail-under", least).status == status


def test_a_failed_dialogue_covers_nothing(shop):
    assert "shop: 0% covered" in shop.test(TO_SWEDEN.replace("ends: sent", "ends: lost"), "--coverage").output


def test_a_side_that_cannot_be_taken_is_not_counted(author):
    author.flow("fields: {a: {type: boolean}}\nsteps: [{ask: a}, {end: x, when: a}, {end: y, when: not a}]")
    both = "dialogue: x\nturns: [{start: {a: true}}]\n---\ndialogue: y\nturns: [{start: {a: false}}]"
    assert "100% covered (3 of 3 steps, 3 of 3 branches)" in author.test(both, "--coverage").output


@pytest.mark.parametrize(
    ("rule", "steps"),
    [
        ("", "{end: free, when: ill or insured}, {end: fee}"),
        (", free: {value: ill or insured}", "{end: free, when: free}, {end: fee}"),
        ("", "{end: done, result: {free: ill or insured}}"),
        (", why: {when: ill or insured, default: x}", "{end: done}"),
    ],
)
def test_each_operand_must_decide_alone(author, rule, steps):
    author.flow(
        f"fields: {{ill: {{type: boolean}}, insured: {{type: boolean}}{rule}}}\nsteps: [ask: [ill, insured], {steps}]"
    )
    ill = "\n---\n".join(
        f"dialogue: d{ill}\nturns: [{{start: {{ill: {ill}, insured: false}}}}]" for ill in ("true", "false")
    )
    status, output = author.test(ill, "--fail-under", 100)
    assert status == 1 and re.findall("not covered: (.*)", output) == ["`insured` alone decides `ill or insured`"]
    assert author.run("test", "flow", "--generate", "--fail-under", 100).status == 0


def test_an_operand_that_can_never_decide_is_not_counted(author):
    author.flow("fields: {n: {type: integer}}\nsteps: [ask: n, {end: x, when: n > 1 and n > 5}, end: y]")
    both = "dialogue: x\nturns: [{start: {n: 9}}]\n---\ndialogue: y\nturns: [{start: {n: 3}}]"
    assert "100% covered (3 of 3 steps, 3 of 3 branches)" in author.test(both, "--coverage").output


def test_generate_adds_only_what_is_lacking_and_overwrites_nothing(shop):
    status, output = shop.test(TO_SWEDEN, "--generate", "--fail-under", 100)
    assert status == 0 and "generated.yaml: wrote 3 dialogues\n" in output
    generated = (shop.folder / "dialogues" / "generated.yaml").read_text()
    assert "nothing to add" in shop.run("test", "flow", "--generate").output
    status, output = shop.test("", "--generate")
    assert status == 1 and "is there already" in output
    assert (shop.folder / "dialogues" / "generated.yaml").read_text() == generated


def test_a_few_generated_dialogues_cover_the_pet_flow(author):
    shutil.copytree(bundled.FLOWS / "pet_insurance_quote", "flow", ignore=shutil.ignore_patterns("dialogues"))
    status, output = author.run("test", "flow", "--generate", "--fail-under", 100)
    assert status == 0 and re.search(r"wrote 1?\d dialogues", output)


def test_generated_values_keep_their_type(author):
    values = ["NO", "01234", "1e3", "~", "null", "true", "2021-04-03", "a: b", "å"]
    ends = "".join(f'  - {{end: e{index}, when: "a == {value!r}"}}\n' for index, value in enumerate(values))
    author.flow(f"fields:\n  a: {{enum: {values}}}\nsteps:\n  - ask: a\n{ends}")
    assert "test: 9 passed\ntest: 100% covered" in author.run("test", "flow", "--generate").output


@pytest.mark.parametrize("seed", range(5))
def test_what_a_random_conversation_takes_the_explorer_finds_and_generates(author, scenario, seed):
    made = RandomFlow(rng := random.Random(seed))
    (flow,), went = load_flows(made.write(author.folder)), set()
    for _ in range(10):
        talk = scenario(flow, **made.stubs)
        talk.runtime.observe(lambda turn: went.update(*map(taken, turn.result.walks)))
        reply = talk.start(host=HOST)
        for _ in range(20):
            paths = [each["field"] for each in questions(reply)] + [rng.choice(list(made.values))] * (
                rng.random() < 0.2
            )
            reply = talk.say({path: rng.choice(made.values.get(path, [[]])) for path in paths})
    went &= branches(flow).keys()
    assert went and went <= Exploration(flow).witnesses.keys()
    author.write("dialogues/generated.yaml", generate(flow)[0])
    (dialogues,) = collect([author.folder]).values()
    played = list(map(play, dialogues))
    assert {each.failure for each in played} == {""} and went <= set().union(*(each.taken for each in played))
