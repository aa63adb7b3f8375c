"""docs/subjects.md says what the product does."""

import re
import runpy

from docs import ROOT, blocks
from heelwork_api.http import issuer

PAGE = "docs/subjects.md"


def test_the_example_prints_what_it_says(tmp_path, capsys):
    (file := tmp_path / "example.py").write_text(example := blocks(PAGE, "python")[0])
    runpy.run_path(str(file))
    assert capsys.readouterr().out.splitlines() == re.findall(r"^ +# (.*)", example, re.MULTILINE)


def test_the_page_has_the_times_of_the_issuers_keys():
    *_, section = (ROOT / PAGE).read_text("utf-8").partition("The issuer's keys are")
    assert list(map(int, re.findall(r"(\d+) s\b", section))) == [issuer.REFRESH, issuer.OUTAGE]
