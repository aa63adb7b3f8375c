"""The languages of a screen: which a flow offers, and the renderer's own words in each."""

from collections.abc import Callable, Mapping
from functools import cache

from heelwork.flow import bundled
from heelwork.flow.catalogues import read_catalogue
from heelwork.flow.compiled import Flow
from heelwork.flow.language import Language
from heelwork.flow.model import LOCALE

# No flow's id has a dot, so this is never taken for a flow's catalogue.
_CATALOGUE = "heelwork.web.po"


def title(flow: Flow, language: Language) -> str:
    return language.say(flow.spec.title) or flow.id


def tag(language: Language) -> str:
    return language.code.replace("_", "-")


def words(language: Language) -> dict[str, str]:
    """The renderer's own words by their English text. For a further language, a project's catalogues give them."""
    own, every = catalogues().get(language.locale.language, {}), set().union(*catalogues().values())
    return {word: said for word in sorted(every) if (said := own.get(word) or language.messages.get(word))}


def translator(language: Language) -> Callable[[str], str]:
    """As the renderer's `t`, for those of its words that a view brings ready."""
    own = catalogues().get(language.locale.language, {})
    return lambda word: own.get(word) or language.messages.get(word) or word


@cache
def catalogues() -> dict[str, Mapping[str, str]]:
    return {file.parts[-3]: read_catalogue(file) for file in sorted(bundled.LOCALES.glob(f"*/*/{_CATALOGUE}"))}


def locales(flow: Flow) -> list[str]:
    """The values that the flow's `locale` takes."""
    field = flow.fields.get(LOCALE)
    codes = (field.values or flow.languages) if field and field.writable else ()
    return [code for code in codes if code in flow.languages]


def own_name(language: Language) -> str:
    name = language.locale.display_name or language.code
    return name[0].upper() + name[1:]


def menu(flow: Flow) -> list[dict[str, str]]:
    every = {code: flow.languages[code] for code in locales(flow)}
    return [{"value": code, "tag": tag(each), "label": own_name(each)} for code, each in every.items()]
