"""The evaluator against Python's own, on generated expressions. And the bound on its work."""

import ast
from fractions import Fraction
from operator import itemgetter
from random import Random
from types import SimpleNamespace

import pytest

from heelwork.errors import CallError
from heelwork.flow.expressions import UNDECIDED, Expression, compile_expression
from heelwork.flow.syntax import parsed

GRAMMAR = {
    "N": "a ; b ; 0 ; 2 ; 7 ; -3 ; (N + N) ; (N - N) ; (N * N) ; (N // N) ; (N % N) ; -N ; abs(N) ; len(L) ; sum(L) ; "
    "min(L) ; max(L) ; min(N, N) ; max(N, N, N) ; max(L, default=N) ; L[0] ; L[-1] ; L[N] ; (N if B else N) ; "
    "round(D) ; {'p': N, 'q': N}[T] ; R[0].n ; sum(V for x in L if C) ; sum(r.n for r in R) ; sum(B for r in R)",
    "D": "0.1 ; 2.675 ; d ; N ; (D + D) ; (D - D) ; (D * D) ; (D / D) ; round(D, 2) ; abs(D) ; max(D, D) ; "
    "sum(x / 3 for x in L) ; -D",
    "V": "x ; (x * N) ; (x - N) ; N ; sum(x * y for y in L) ; len([x for x in L if x > 0])",
    "C": "(x > 1) ; (x > N) ; (x != N) ; (x in L) ; B",
    "B": "f ; true ; (N < N) ; (N <= N < N) ; (N == N) ; (T != T) ; (L == L) ; (N in L) ; (N not in L) ; (B and B) ; "
    "(B or B) ; (not B) ; any(C for x in L) ; all(C for x in L if C) ; all(p < q for p, q in zip(L, L[1:])) ; any(L)",
    "L": "xs ; ys ; [] ; [N, N] ; (L + L) ; L[1:] ; L[N:N] ; [V for x in L] ; [V for x in L if C] ; "
    "[x + y for x in L for y in L if y < x] ; [r.n for r in R if r.t == T]",
    "T": "t ; 'p' ; 'q' ; R[-1].t ; (T if B else T)",
    "R": "rows ; rows[1:] ; [r for r in R if r.n > N]",
}
RULES = {kind: rules.split(" ; ") for kind, rules in GRAMMAR.items()}


class Names:
    def resolve(self, path, keys=None):
        return Expression(path, itemgetter(path), frozenset([path]))


def generated(random, kind, depth):
    rules = RULES[kind] if depth else [rule for rule in RULES[kind] if not set(rule) & RULES.keys()]
    return "".join(generated(random, char, depth - 1) if char in RULES else char for char in random.choice(rules))


def some_values(random):
    def number():
        return random.randint(-5, 9)

    return {
        "a": number(),
        "b": number(),
        "d": number() / 10,
        "f": random.random() < 0.5,
        "t": random.choice("pq"),
        "xs": [number() for _ in range(random.randint(0, 4))],
        "ys": [number() for _ in range(3)],
        "rows": [{"n": number(), "t": random.choice("pq")} for _ in range(random.randint(1, 3))],
    }


class Exactly(ast.NodeTransformer):
    """Python with fractions for its floats."""

    def visit_Constant(self, node):
        return parsed(f"Fraction('{node.value}')") if type(node.value) is float else node

    def visit_BinOp(self, node):
        node = self.generic_visit(node)
        if isinstance(node.op, ast.Div):
            node.left = ast.Call(ast.Name("Fraction"), [node.left], [])
        return node


def by_python(source, values):
    names = values | {"Fraction": Fraction, "true": True, "d": Fraction(str(values["d"]))}
    names["rows"] = [SimpleNamespace(**row) for row in values["rows"]]
    result = eval(ast.unparse(Exactly().visit(ast.parse(source))), names)
    return float(result) if isinstance(result, Fraction) else result


def cases(count):
    random = Random(7)
    for _ in range(count):
        if len(source := generated(random, random.choice("NDBL"), random.randint(1, 4))) < 400:
            yield random, source, compile_expression(source, Names()).evaluate, some_values(random)


def test_an_expression_gives_what_python_gives_and_never_raises():
    compared = 0
    for _, source, evaluate, values in cases(2000):
        ours = evaluate(values)
        try:
            theirs = by_python(source, values)
        except (ZeroDivisionError, IndexError, ValueError):
            continue
        assert ours == theirs, (source, values)
        compared += 1
    assert compared > 1400


def test_a_result_that_is_decided_without_a_value_is_the_same_whatever_that_turns_out_to_be():
    decided = undecided = 0
    for random, source, evaluate, values in cases(1000):
        early = evaluate(values | {(name := random.choice(list(values))): UNDECIDED})
        undecided += early is UNDECIDED
        if early is not UNDECIDED:
            assert early == evaluate(values) == evaluate(values | {name: some_values(random)[name]}), (source, name)
            decided += 1
    assert decided > 400 and undecided > 100


def doubled(inner, twice):
    for _ in range(40):
        inner = f"[{twice} for x in {inner}]"
    return inner


@pytest.mark.parametrize(
    "source",
    [
        "[1 for a in xs for b in xs for c in xs if false]",
        "[x in xs for x in xs]",
        "[xs[1:] for x in xs]",
        doubled("['ab']", "x + x"),
        doubled("[1]", "[x, x]"),
    ],
    ids=["rounds", "searches", "copies", "text", "shared parts"],
)
def test_work_past_the_limit_is_refused(source):
    with pytest.raises(CallError, match="more than 500,000 steps"):
        compile_expression(source, Names()).evaluate({"xs": list(range(1000))})


@pytest.mark.parametrize("source", [doubled("[7]", "x * x") + "[0]", "round(1, -999999999)"])
def test_a_number_past_the_range_of_a_float_has_no_answer(source):
    assert compile_expression(source, Names()).evaluate({}) is None


def test_a_call_that_would_take_too_much_work_leaves_the_session_as_it_was(scenario):
    chat = scenario("""
        fields: {xs: {items: {type: integer}}, pairs: {value: "len([1 for a in xs for b in xs])"}}
        steps: [ask: xs, {end: done, result: [pairs]}]
    """)
    chat.start()
    assert chat.say({"xs": list(range(1000))})["code"] == "flow_failed"
    assert chat.say({"xs": [1, 2]})["result"] == {"pairs": 4}


def test_named_values_cannot_double_without_end(scenario):
    fields = ", ".join(f"v{n + 1}: {{value: v{n} + v{n}}}" for n in range(60))
    chat = scenario(f"fields: {{v0: {{}}, {fields}}}\nsteps: [ask: v0, end: done]")
    assert "steps" in chat.start({"v0": "text"})["error"]
