"""The results of dialogues as JUnit XML, for a CI server."""

import re
from collections.abc import Sequence
from itertools import groupby
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from heelwork.authoring.runner import Played

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit(played: Sequence[Played]) -> str:
    root = Element("testsuites", _totals(played))
    for flow, group in groupby(played, lambda each: each.dialogue.flow.id):
        cases = list(group)
        suite = SubElement(root, "testsuite", {"name": flow} | _totals(cases))
        for each in cases:
            file, line = each.dialogue.place
            where = {"classname": f"{flow}.{file.stem}", "file": str(file), "line": str(line)}
            case = SubElement(suite, "testcase", where, name=each.dialogue.name, time=f"{each.seconds:.3f}")
            if each.failure:
                SubElement(case, "failure", message=each.failure.partition("\n")[0]).text = each.failure
            elif each.skipped:
                SubElement(case, "skipped", message=each.skipped)
    indent(root)
    return _NOT_IN_XML.sub("\ufffd", tostring(root, "unicode")) + "\n"


def _totals(played: Sequence[Played]) -> dict[str, str]:
    return {
        "tests": str(len(played)),
        "failures": str(sum(bool(each.failure) for each in played)),
        "skipped": str(sum(bool(each.skipped) for each in played)),
        "time": f"{sum(each.seconds for each in played):.3f}",
    }
