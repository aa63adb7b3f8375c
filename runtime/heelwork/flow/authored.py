"""Tells an author's own words from text that was made at run time.

A private value can stand in a text shortened, encoded or normalised, so searching for it does not work. Of a function
that was given one, only the words that stand in its source are passed on.
"""

import ast
import glob
import inspect
import traceback
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from heelwork.actions import Refuse

MASK = "•••"
NOT_ALLOWED = "That was not accepted. Please check it and try again."

Function = Callable[..., object]
Pieces = tuple[str, ...]
"""A string literal, or the parts of an f-string around its blanks."""


def safe_refusal(refusal: Refuse, function: Function) -> Refuse:
    """What may be shown of a refusal that `function` raised after it was given a private value."""
    message = authored(str(refusal.message), refusal, function) or NOT_ALLOWED
    return Refuse(refusal.field, message, **dict.fromkeys(refusal.values, MASK))


def authored(text: str, error: BaseException, function: Function) -> str | None:
    """`text` as the author wrote it, with the blanks of an f-string masked. None if it is not in the source.

    The source is the files that `error` passed through, and the Python files of the function's folder.
    """
    passed = {Path(frame.f_code.co_filename) for frame, _ in traceback.walk_tb(error.__traceback__)}
    written = [_written(file, function) for file in passed.union(_neighbours(function))]
    if any((text,) in literals for literals in written):
        return text
    fitting = [each for literals in written for each in literals if len(each) > 1 and _fits(text, each)]
    return max(sorted(map(MASK.join, fitting)), key=len, default=None)


def _fits(text: str, pieces: Pieces) -> bool:
    return fnmatchcase(text, "*".join(map(glob.escape, pieces)))


@lru_cache(1024)
def _neighbours(function: Function) -> list[Path]:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return list(Path(code.co_filename).parent.glob("*.py")) if code else []


@lru_cache(1024)
def _written(file: Path, _function: Function) -> frozenset[Pieces]:
    """The function is part of the cache's key, so that a flow that is loaded again has its files read again."""
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (OSError, SyntaxError, ValueError):
        return frozenset()
    literals = [(node.value,) for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    raised = [part for node in nodes if isinstance(node, ast.Raise) for part in ast.walk(node)]
    templates = [_pieces(node) for node in raised if isinstance(node, ast.JoinedStr)]
    return frozenset([*literals, *filter(_has_words, templates)])


def _pieces(template: ast.JoinedStr) -> Pieces:
    text = "".join(str(part.value) if isinstance(part, ast.Constant) else MASK for part in template.values)
    return tuple(text.split(MASK))


def _has_words(pieces: Pieces) -> bool:
    return any(map(str.isalpha, "".join(pieces)))
