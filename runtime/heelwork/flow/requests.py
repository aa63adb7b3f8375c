"""What a flow says about how an `http` step's values may be sent."""

import re

from heelwork.flow.faults import Faults
from heelwork.flow.model import Field
from heelwork.flow.spec import HttpSpec

_FORM = "application/x-www-form-urlencoded"
_SENDABLE = re.compile(rf"{_FORM}|application/([\w.-]+\+)?json")
_OTHER_CHARSET = re.compile(r'charset=(?!"?utf-?8)')


def is_form(spec: HttpSpec, faults: Faults) -> bool:
    """Whether its Content-Type asks for a form. One that asks for neither a form nor JSON is a fault."""
    for name, value in spec.headers.items():
        if name.lower() == "content-type":
            kind, _, parameters = value.lower().partition(";")
            if not _SENDABLE.fullmatch(kind.strip()) or _OTHER_CHARSET.search(parameters):
                fix = f"write application/json or {_FORM}, or send it from a `call` step"
                faults.add(spec.at("headers", name), f"a body is JSON or a form, in UTF-8: {fix}")
            return kind.strip() == _FORM
    return False


def is_restricted(field: Field) -> bool:
    """Whether its author has said which texts it takes, whichever of its cases holds."""
    has_catch_all = any(case.when is None for case in field.cases)
    variants = field.cases if has_catch_all else (*field.cases, field.rules)
    return all(rules.choices or rules.schema.keys() & {"pattern", "enum", "const"} for rules in variants)
