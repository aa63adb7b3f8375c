"""What a screen says of the answers that a call has cleared, each in the words of its cause."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from babel.lists import format_list

from heelwork.flow.model import Field
from heelwork.formats.languages import translator
from heelwork.presentation.causes import Cause
from heelwork.presentation.standing import Standing
from heelwork.service.runtime import Runtime

Causes = Mapping[str, Cause]


class CauseReader:
    """A reply names only the paths that were cleared. This hears why, for the calls that a screen makes."""

    def __init__(self, runtime: Runtime) -> None:
        self._heard: ContextVar[dict[str, Cause] | None] = ContextVar("causes", default=None)
        runtime.observe(self._hear)

    @contextmanager
    def listening(self) -> Iterator[Causes]:
        """Fills with the causes of the turns that are made inside it. A replayed reply has had none."""
        heard: dict[str, Cause] = {}
        token = self._heard.set(heard)
        try:
            yield heard
        finally:
            self._heard.reset(token)

    def _hear(self, standing: Standing) -> None:
        if (heard := self._heard.get()) is not None:
            heard.update((each.path, each.cause) for each in standing.cleared)


def cleared_answers(standing: Standing, paths: Iterable[str]) -> dict[Field, str]:
    """Each with its label. Results and confirmations come back by themselves, so they are left out."""
    flow = standing.flow
    fields = [flow.fields[path] for path in paths if path in flow.fields]
    own = [field for field in fields if field.origin == "answer" and field.path not in flow.another]
    # The path of a removed item is now its successor's.
    own = [field for field in own if not (field.owner and standing.input(field).is_given)]
    return {field: label for field in own if (label := standing.wording.label(field.path, field))}


def news(standing: Standing, cleared: Mapping[Field, str], causes: Causes) -> list[str]:
    language, labels = standing.wording.language, dict[str, list[str]]()
    for field, label in cleared.items():
        if sentence := _sentence(standing, field, causes.get(field.path)):
            labels.setdefault(sentence, []).append(label)
    return [
        sentence.replace("{labels}", format_list(list(dict.fromkeys(named)), locale=language.locale))
        for sentence, named in labels.items()
    ]


def _sentence(standing: Standing, field: Field, cause: Cause | None) -> str:
    """Empty where a refusal or an edge's own text says it already, or the user has just removed the item."""
    t = translator(standing.wording.language)
    if cause in ("refusal", "removal") or (cause == "edge" and standing.notice):
        return ""
    if cause == "correction":
        return t("Your change cleared these answers: {labels}.")
    if cause == "result" and field.choosing:
        return t("What you chose is no longer available: {labels}.")
    if cause == "version":
        return t("We have updated our questions, which cleared these answers: {labels}.")
    return t("These answers no longer hold: {labels}.")
