"""A flow's texts, labels and values in the words of one session's language."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from heelwork.flow.authored import MASK
from heelwork.flow.choices import offered
from heelwork.flow.compiled import Flow
from heelwork.flow.expressions import UNDECIDED, Expression, Values
from heelwork.flow.language import Language, fill
from heelwork.flow.model import Field, Part, Rules, Selection, Text
from heelwork.flow.paths import Namespace, nest
from heelwork.flow.scope import TODAY
from heelwork.payloads import Json
from heelwork.values.context import Context, anything
from heelwork.values.kinds import write_single
from heelwork.values.money import is_currency, write_money
from heelwork.values.options import Option, Options
from heelwork.values.text import one_line, spelled

_INDEX = re.compile(r"\.([0-9]{1,3})(?=\.|$)")
_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|[._]")


class Row(NamedTuple):
    name: str
    field: Field | None
    label: str
    text: str


class Wording:
    def __init__(self, flow: Flow, values: Values, language: Language) -> None:
        self.flow, self.values, self.language = flow, values, language

    def evaluate(self, expression: Expression) -> Json:
        """UNDECIDED also while the values that it reads have not been settled."""
        try:
            return expression.evaluate(self.values)
        except KeyError:
            return UNDECIDED

    def currency(self, field: Field | None) -> str | None:
        """None unless the field is money, and empty while its currency is not known."""
        return self._code(field.currency) if field and field.currency else None

    def _code(self, currency: Expression) -> str:
        code = self.evaluate(currency)
        return one_line(code).upper() if isinstance(code, str) else ""

    def context(self, field: Field | None = None, allows: Callable[[Json], bool] = anything) -> Context:
        """What the readers and writers need to know for a field's values."""
        today = self.values.get(TODAY)
        day = date.fromisoformat(today) if today else None
        return Context(self.language, day, self.flow.zone, self.currency(field), allows)

    def say(self, text: Text) -> str:
        language = self.language.of(text.flow) if text.flow else self.language
        said = language.say(text.source)
        return fill(said, {part.name: self._part(part) for part in text.slots}) if text.slots else said

    def question(self, field: Field, rules: Rules) -> str:
        return self.say(rules.question) if rules.question else f"{self.label(field.name, field)}?"

    def label(self, name: str, field: Field | None) -> str:
        """Of a field, or of any other name. An item's has its number."""
        if field and (field.spec.label is not None or field.spec.title is not None):
            label = self._label((field.spec.title if field.spec.label is None else field.spec.label) or "", field)
        else:
            namespace = field.namespace if field else Namespace()
            words = _BETWEEN_WORDS.sub(" ", namespace.own_field(_INDEX.sub("", name)))
            label = self.language.of(namespace.flow).say(one_line(words).capitalize())
        places = (
            [str(int(each[1]) + 1) for each in _INDEX.finditer(name) if each.end() < len(name)] if "." in name else []
        )
        return f"{label} ({'.'.join(places)})" if label and places else label

    def rows(self, selection: Selection) -> list[Row]:
        rows = []
        for part in selection:
            field = self.flow.fields[part.path] if part.path else None
            label = self.label(part.name, field)
            if label and not (field and field.origin == "list") and (text := self._part(part)):
                rows.append(Row(part.name, field, label, text))
        return rows

    def data(self, selection: Selection) -> dict[str, Json]:
        """Raw values, nested, but for the private ones."""
        picked = selection.pick(self.values)
        if self.flow.private:
            picked |= {part.name: MASK for part in selection if part.name in picked and self._is_private(part)}
        return nest(picked)

    def value(self, value: Json, field: Field | None = None) -> str:
        if field is None:
            return self.written(value, {})
        named = [self.options(field, rules) for rules in _naming(field)]
        if isinstance(value, list):
            context = self._writing(field).in_list()
            return self._listed(self._single(item, field, named, context) for item in value)
        return self._single(value, field, named, self._writing(field))

    def _single(self, value: Json, field: Field, named: list[Options | None], context: Context) -> str:
        for options in named:
            if options and (label := options.label(value)):
                return label
        return self._named(value, field, _item_schema(field.rules), context)

    def _writing(self, field: Field | None) -> Context:
        """Writers need no day and no rules."""
        return Context(self.language, None, self.flow.zone, self.currency(field))

    def written(self, value: Json, schema: Json, context: Context | None = None) -> str:
        """A value as its JSON Schema describes it."""
        schema = schema if isinstance(schema, dict) else {}
        if isinstance(value, list):
            context = (context or self._writing(None)).in_list()
            return self._listed(self.written(item, schema.get("items"), context) for item in value)
        if isinstance(value, dict):
            known = schema.get("properties", {})
            texts = ((key, self.written(item, known.get(key))) for key, item in value.items())
            return "; ".join(f"{self.key_label(key, known.get(key))}: {text}" for key, text in texts if text)
        return write_single(value, schema, context or self._writing(None))

    def key_label(self, key: str, schema: Json) -> str:
        """The label of one key of an object."""
        title = schema.get("title") if isinstance(schema, dict) else None
        return self.language.say(title) if title else self.label(key, None)

    def options(self, field: Field, rules: Rules) -> Options | None:
        """The values allowed now, where they are few."""
        schema = _item_schema(rules)
        enum = schema.get("enum")
        if rules.choices:
            pairs, context = offered(self.evaluate(rules.choices), enum), self._writing(field)
            return Options((value, str(label or self._named(value, field, schema, context))) for value, label in pairs)
        if not enum:
            return None
        currency = self.currency(field)
        if field.templates or (currency and not is_currency(currency)):
            return self._labelled(enum, field, schema)
        return _fixed_options(self.flow, field, rules, self.language, currency)

    def yes_or_no(self, field: Field, rules: Rules) -> Options | None:
        """A boolean's two values, if it has labels for them."""
        is_labelled = field.spec.labels and rules.schema.get("type") == "boolean"
        return self._labelled([True, False], field, rules.schema) if is_labelled else None

    def one_of(self, options: Iterable[Option]) -> str:
        return (options if isinstance(options, Options) else Options(options)).refusal(self.context()).message

    def _labelled(self, values: list[Json], field: Field, schema: Json, context: Context | None = None) -> Options:
        context = context or self._writing(field)
        return Options((value, self._named(value, field, schema, context)) for value in values)

    def _named(self, value: Json, field: Field, schema: Json, context: Context) -> str:
        label = field.spec.labels.get(spelled(value)) if field.spec.labels else None
        return self._label(label, field) if label else self.written(value, schema, context)

    def _label(self, label: str, field: Field) -> str:
        if label in field.templates:
            return self.say(field.templates[label])
        language = self.language.of(field.namespace.flow) if field.namespace.flow else self.language
        return language.say(label)

    def _listed(self, texts: Iterable[str]) -> str:
        return ", ".join(text or "–" for text in texts) or self.language.say("None")

    def _part(self, part: Part) -> str:
        value = self.evaluate(part.expression)
        if value is None or value is UNDECIDED:
            return ""
        if self.flow.private and self._is_private(part):
            return MASK
        if isinstance(value, dict | list) and (leaves := self._leaves(part.expression)):
            return self._group(part.expression.source, leaves)
        if part.path:
            return self.value(value, self.flow.fields[part.path])
        currencies = set(map(self._code, part.expression.shape().currencies))
        if len(currencies) == 1 and all(currencies) and type(value) in (int, float):
            return write_money(value, Context(self.language, currency=currencies.pop()), in_full=True)
        return self.value(value)

    def _leaves(self, expression: Expression) -> list[Field]:
        """The fields within a group or a list of objects, if the expression names one."""
        read = [field for path, field in self.flow.fields.items() if path in expression.reads]
        leaves = [field for field in read if field.origin != "list"]
        return leaves if all(field.name.startswith(f"{expression.source}.") for field in leaves) else []

    def _group(self, name: str, leaves: list[Field]) -> str:
        items: dict[str, list[str]] = {}
        for field in leaves:
            value, label = self.values[field.path], self.label(field.name.removeprefix(f"{name}."), field)
            if label and value is not None:
                index = _INDEX.search(field.path)
                items.setdefault(index[1] if index else "", []).append(f"{label}: {self.value(value, field)}")
        return ", ".join("; ".join(rows) for rows in items.values())

    def _is_private(self, part: Part) -> bool:
        return not self.flow.private.isdisjoint(part.expression.reads)


def _item_schema(rules: Rules) -> dict[str, Json]:
    """The schema of a single value: in an array, that of its items."""
    schema: dict[str, Json] = rules.schema.get("items", rules.schema)
    return schema


def _naming(field: Field) -> tuple[Rules, ...]:
    """The rules whose options give a value its label."""
    return field.choosing or ((field.rules,) if field.spec.labels else ())


@lru_cache(4096)
def _fixed_options(flow: Flow, field: Field, rules: Rules, language: Language, currency: str | None) -> Options:
    """They depend on the flow alone, and every turn needs some."""
    schema = _item_schema(rules)
    context = Context(language, zone=flow.zone, currency=currency)
    return Wording(flow, {}, language)._labelled(schema["enum"], field, schema, context)
