"""Small changes to an expression's text. A test suite has pinned the expression down if it notices each."""

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from heelwork.flow.syntax import parsed
from heelwork.payloads import Json

_OTHER_SIDE: dict[type, type[ast.cmpop]] = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}
_OPPOSITE: dict[type, type[ast.operator]] = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}

Rule = Callable[[ast.AST], Iterable[tuple[ast.AST, ast.AST]]]
"""For a node: each part that is changed, with the node as it then is."""


class Rewrite(NamedTuple):
    part: str
    source: str


def rewrites(source: str, rule: Rule) -> Iterator[Rewrite]:
    tree = parsed(source)
    for node in ast.walk(tree):
        for part, changed in rule(node):
            yield Rewrite(ast.unparse(part), ast.unparse(_replaced(tree, node, changed)))


def without_operand(node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    if isinstance(node, ast.BoolOp):
        for operand in node.values:
            rest = [each for each in node.values if each is not operand]
            yield operand, ast.BoolOp(node.op, rest) if rest[1:] else rest[0]


def near_miss(node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Only a value at a boundary, or one member of a list, tells these from the original."""
    match node:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            yield from ((node, ast.Constant(round(number + step, 9))) for step in (1, -1))
        case ast.Compare(left, [ast.In() | ast.NotIn() as op], [ast.List(members) | ast.Tuple(members)]):
            for member in members if members[1:] else ():
                yield node, ast.Compare(left, [op], [ast.List([each for each in members if each is not member])])
        case ast.Compare(left, ops, rights):
            for index, other in enumerate(_OTHER_SIDE.get(type(op)) for op in ops):
                if other:
                    yield node, ast.Compare(left, [*ops[:index], other(), *ops[index + 1 :]], rights)


def wrong_operator(node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
    match node:
        case ast.BoolOp(op, operands):
            yield node, ast.BoolOp(ast.And() if isinstance(op, ast.Or) else ast.Or(), operands)
        case ast.BinOp(left, op, right) if type(op) in _OPPOSITE:
            yield node, ast.BinOp(left, _OPPOSITE[type(op)](), right)
        case ast.IfExp(test, then, otherwise):
            yield node, ast.IfExp(test, otherwise, then)


def _replaced(tree: Json, old: ast.AST, new: ast.AST) -> Json:
    if tree is old:
        return new
    if isinstance(tree, list):
        return [_replaced(each, old, new) for each in tree]
    if isinstance(tree, ast.AST):
        return type(tree)(**{name: _replaced(value, old, new) for name, value in ast.iter_fields(tree)})
    return tree
