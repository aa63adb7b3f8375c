from radon.complexity import add_inner_blocks, cc_visit
from radon.visitors import Function

from docs import ROOT

MOST = 15


def test_no_function_of_the_source_has_more_than_fifteen_ways_through_it():
    scores = {
        f"{file.relative_to(ROOT)}:{block.lineno} {block.name}": block.complexity
        for folder in ("runtime", "api", "flows")
        for file in (ROOT / folder).rglob("*.py")
        for block in add_inner_blocks(cc_visit(file.read_text("utf-8")))
        if isinstance(block, Function)
    }
    assert len(scores) > 1000
    assert not {name: score for name, score in scores.items() if score > MOST}
