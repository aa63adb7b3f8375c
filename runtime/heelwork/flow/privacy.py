"""What is made from a private value is private."""

from collections.abc import Mapping

from heelwork.flow.model import Field, lists_around


def spread_privacy(fields: Mapping[str, Field]) -> None:
    """Marks each field whose value, default or choices come from a private one, directly or not."""
    private = {path for path, field in fields.items() if field.private}
    found = private
    while found:
        found = {path for path, field in fields.items() if path not in private and _sources(field, fields) & found}
        private |= found
    for path in private:
        fields[path].private = True


def _sources(field: Field, fields: Mapping[str, Field]) -> set[str]:
    expressions = [each for rules in (field.rules, *field.cases) for each in (rules.default_from, rules.choices)]
    expressions += [field.value, *(each.rows for each in lists_around(field, fields))]
    steps = (step for step in field.setters if not step.is_implied)
    expressions += [part.expression for step in steps for part in step.passes if part.name == field.path]
    return {path for expression in expressions if expression for path in expression.reads}
