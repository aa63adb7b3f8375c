"""An expression as a tree: its paths and its literals."""

import ast
from collections.abc import Container, Iterator
from functools import lru_cache

from heelwork.payloads import Json

NOT_LITERAL = object()
_CONSTANTS = {"true": True, "false": False, "null": None}


class ExpressionError(Exception):
    pass


@lru_cache(4096)
def parsed(source: str) -> ast.expr:
    """The tree is shared, so nobody may change it."""
    return ast.parse(" ".join(source.strip().splitlines()), mode="eval").body


@lru_cache(4096)
def depth(tree: ast.AST) -> int:
    levels, nodes = 0, [tree]
    while nodes:
        levels, nodes = levels + 1, [child for node in nodes for child in ast.iter_child_nodes(node)]
    return levels


def conjuncts(node: ast.expr) -> list[str]:
    """The parts that `and` joins, each in one spelling."""
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        return [part for operand in node.values for part in conjuncts(operand)]
    return [ast.unparse(node)]


def path_of(node: ast.expr) -> str | None:
    if isinstance(node, ast.Name):
        return None if node.id in _CONSTANTS else node.id
    if isinstance(node, ast.Attribute) and (parent := path_of(node.value)):
        return f"{parent}.{node.attr}"
    return None


def paths_in(node: ast.AST, variables: Container[str] = ()) -> Iterator[str]:
    """The paths that an expression names. A function's name is none, and neither is a comprehension's variable."""
    if isinstance(node, ast.expr) and (path := path_of(node)):
        if path.partition(".")[0] not in variables:
            yield path
    elif isinstance(node, ast.ListComp | ast.GeneratorExp):
        yield from _paths_in_loops(node, variables)
    else:
        children = [*node.args, *node.keywords] if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
        yield from (path for child in children for path in paths_in(child, variables))


def _paths_in_loops(node: ast.ListComp | ast.GeneratorExp, outer: Container[str]) -> Iterator[str]:
    own: set[str] = set()
    for loop in node.generators:
        yield from (path for path in paths_in(loop.iter, own) if path.partition(".")[0] not in outer)
        own.update(variables_of(loop))
    for part in (node.elt, *(test for loop in node.generators for test in loop.ifs)):
        yield from (path for path in paths_in(part, own) if path.partition(".")[0] not in outer)


def variables_of(loop: ast.comprehension) -> list[str]:
    targets = loop.target.elts if isinstance(loop.target, ast.Tuple) else [loop.target]
    names = [each.id for each in targets if isinstance(each, ast.Name) and each.id not in _CONSTANTS]
    if loop.is_async or not names or len(names) < len(targets):
        raise ExpressionError(f"'{ast.unparse(loop).strip()}' is not allowed: write for x in LIST")
    return names


def literal(node: ast.expr) -> Json:
    match node:
        case ast.Constant(None | str() | int() | float() as value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
            return -number
        case ast.Name(name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case ast.List(items) | ast.Tuple(items) if NOT_LITERAL not in (values := list(map(literal, items))):
            return values
    return NOT_LITERAL
