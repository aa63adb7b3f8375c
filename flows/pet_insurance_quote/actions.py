"""An example insurer's back end. The breed names are model-written and the tariff is invented."""

import hashlib
import math
import re
import tomllib
import unicodedata
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from heelwork import Context, Refuse
from heelwork.standards.directory import read_table

HERE = Path(__file__).parent
LANGUAGES = ("en", "sv", "fr", "de")
COLUMNS = ("id", "risk", *LANGUAGES, "nicknames")
RATES = ("per_year_of_age", "mix", "country", "risk", "weight", "height", "lifestyle", "copay", "deductible", "limit")
PREFIX = {"dog": "DogBreed-", "cat": "CatBreed-"}
MOST_CANDIDATES = 6
UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa"})
# Words that a name can do without: "Retriever du Labrador", "chien de berger belge", "German Shepherd Dog".
FILLERS = {"a", "and", "chien", "d", "de", "des", "dit", "dog", "du", "et", "l", "la", "of", "the", "typ", "type"}
# These two are searched for in plain() text.
MIXED = re.compile(r"mix|cross|mutt|mongrel|blandras|blandning|korsning|croise|batard|corniaud|melange|misch|kreuzung")
SPECIES = {
    "dog": re.compile(r"^chien|(dog|hund|puppy)$"),
    "cat": re.compile(r"^chat|(cat|katt|katze|kitten)$"),
}


async def look_up_breed(animalType: str, breed: str, context: Context) -> dict[str, Any]:
    found = identify(animalType, breed, "breed", context.locale)
    return {"breedId": found, "breedMatch": [option(found, context.locale)]}


async def look_up_mix(animalType: str, breed1: str, context: Context, breed2: str | None = None) -> dict[str, Any]:
    ids = {"breed1Id": identify(animalType, breed1, "mixedBreed.breed1", context.locale)}
    if breed2:
        ids["breed2Id"] = identify(animalType, breed2, "mixedBreed.breed2", context.locale)
    return {"mixedBreed": ids, "mixMatches": [option(breed, context.locale) for breed in ids.values()]}


async def create_draft(context: Context, **details: Any) -> dict[str, str]:
    """A real insurer would store the details. The id follows from the key, so a repeat gives the same draft."""
    draft = "draft-" + hashlib.sha256(context.key.encode()).hexdigest()[:16]
    return {"draftId": draft, "quoteUrl": f"https://insurer.example/quotes/{draft}"}


async def price_draft(
    *,
    context: Context,
    draftId: str,  # Unused here; a real insurer would price the draft that it stored.
    country: str,
    animalType: str,
    birthDate: str,
    copay: float,
    deductible: int,
    limit: int,
    insuranceType: str = "health",
    breedId: str | None = None,
    mixedBreed: dict[str, Any] | None = None,
    indoorOutdoor: str | None = None,
) -> dict[str, Any]:
    """The price a month, in minor units."""
    rates = tariff()
    currency = rates["country"][country]["currency"]
    price = (
        rates["country"][country][insuranceType][animalType]
        * (risk(breedId) if breedId else mix_risk(mixedBreed or {}))
        * (1 + rates["per_year_of_age"] * age(date.fromisoformat(birthDate), context.today))
        * factor("lifestyle", indoorOutdoor)
        * rates["copay"][str(round(copay * 100))]
        * rates["deductible"][currency][str(int(deductible))]
        * rates["limit"][currency][str(int(limit))]
    )
    return {"price": round(price), "currency": currency}


def age(born: date, today: date) -> int:
    return today.year - born.year - ((today.month, today.day) < (born.month, born.day))


def factor(table: str, answer: str | None) -> float:
    """A question that did not apply leaves the price as it is."""
    return 1 if answer is None else tariff()[table][answer]


def risk(breed_id: str) -> float:
    return factor("risk", breeds()[breed_id]["risk"])


def mix_risk(mix: dict[str, Any]) -> float:
    rates = tariff()
    if known := [risk(mix[key]) for key in ("breed1Id", "breed2Id") if mix.get(key)]:
        return float(rates["mix"] * sum(known) / len(known))
    return float(rates["mix"] * factor("weight", mix.get("weight")) * factor("height", mix.get("height")))


def identify(animal: str, name: str, field: str, locale: str) -> str:
    """The id of the one breed that the name can mean; anything else is refused."""
    if breed := named(animal, name):
        return breed
    key = plain(name)
    if MIXED.search(key):
        if field == "breed":
            raise Refuse(field, "That sounds like a mix. Please mark your pet as a mixed breed instead.")
        raise Refuse(field, "Please name one breed at a time, or say that you do not know the breeds.")

    # "Berger" is one letter from "Berner", but it is no typo: it is a word of other breeds' names.
    typos, wider = near(animal, name), with_words(animal, name)
    if len(typos) == 1 and set(wider) <= set(typos):
        return typos[0]
    # A fragment ("water dog") may belong to a breed that the table lacks, so even a lone match is only offered.
    if found := list(dict.fromkeys(typos + wider + with_letters(animal, key))):
        raise Refuse(field, "Which breed do you mean? For example: {candidates}.", candidates=listed(found, locale))

    if len(other := near("cat" if animal == "dog" else "dog", name)) == 1:
        breed = listed(other, locale)
        if animal == "dog":
            raise Refuse(field, "{breed} is a cat breed, but this quote is for a dog.", breed=breed)
        raise Refuse(field, "{breed} is a dog breed, but this quote is for a cat.", breed=breed)

    known = spellings(animal)
    ranked = process.extract(key, list(known), scorer=fuzz.ratio, limit=20)
    closest = list(dict.fromkeys(known[spelling] for spelling, _, _ in ranked))[:3]
    raise Refuse(
        field, "We cannot find that breed. The closest names are: {candidates}.", candidates=listed(closest, locale)
    )


def named(animal: str, name: str) -> str | None:
    """The breed with this name, or with each of the names in "Atlas Mountain Dog (Aidi)"."""
    known = spellings(animal)

    def breed_of(text: str) -> str | None:
        return known.get(plain(text)) or known.get(unordered(text))

    if breed := breed_of(name):
        return breed
    of_parts = {breed_of(part) for part in re.split(r"[(),/]| - ", name) if part.strip()}
    return of_parts.pop() if len(of_parts) == 1 else None


def with_words(animal: str, name: str) -> list[str]:
    """The breeds that have a name with all of these words."""
    wanted = set(words(name))
    return [breed for each, breed in words_of_names(animal) if wanted and wanted <= each]


def with_letters(animal: str, key: str) -> list[str]:
    return [breed for spelling, breed in spellings(animal).items() if len(key) > 2 and key in spelling]


def near(animal: str, name: str) -> list[str]:
    """The breeds within a small typo of the name, or that it names with the species added ("Bengal cat")."""
    known = spellings(animal)
    if (bare := SPECIES[animal].sub("", plain(name))) in known:
        return [known[bare]]
    return misspelt(plain(name), known) or misspelt(unordered(name), known)


def misspelt(key: str, known: dict[str, str]) -> list[str]:
    # Short names get less slack: "toy terrier" is two letters from "fox terrier".
    typos = 0 if len(key) < 5 else 1 if len(key) < 13 else 2
    matches = process.extract(key, list(known), scorer=OSA.distance, score_cutoff=typos, limit=None)
    fewest = min((distance for _, distance, _ in matches), default=0)
    return list(dict.fromkeys(known[spelling] for spelling, distance, _ in matches if distance == fewest))


def option(breed: str, locale: str) -> dict[str, str]:
    row = breeds()[breed]
    return {"value": breed, "label": row[locale] if locale in LANGUAGES and row[locale] else row["en"]}


def listed(ids: list[str], locale: str) -> str:
    return ", ".join(option(breed, locale)["label"] for breed in ids[:MOST_CANDIDATES])


def words(name: str) -> list[str]:
    """Without case, accents or punctuation. "Short-haired" is one word, as "shorthaired" is."""
    letters = "".join(
        char for char in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(char)
    )
    return re.findall(r"[^\W_]+", re.sub(r"[ -](?=haired|coated)", "", letters))


def plain(name: str) -> str:
    """Without spaces: the languages disagree on which names are one word."""
    return "".join(words(name))


def unordered(name: str) -> str:
    """The same for "Rough Collie" and "Collie, Rough"."""
    return "".join(sorted(word for word in words(name) if word not in FILLERS))


def names(row: dict[str, str]) -> list[str]:
    return list(filter(None, [*(row[language] for language in LANGUAGES), *row["nicknames"].split("|")]))


def named_breeds(animal: str) -> list[tuple[str, str]]:
    """Each name, with its breed's id."""
    return [(name, breed) for breed, row in breeds().items() if breed.startswith(PREFIX[animal]) for name in names(row)]


@cache
def words_of_names(animal: str) -> list[tuple[set[str], str]]:
    return [(set(words(name)), breed) for name, breed in named_breeds(animal)]


@cache
def spellings(animal: str) -> dict[str, str]:
    """Breed ids by every plain and every unordered spelling."""
    return {
        key(spelling): breed
        for name, breed in named_breeds(animal)
        for spelling in dict.fromkeys([name.lower(), unicodedata.normalize("NFC", name.lower()).translate(UMLAUTS)])
        for key in (plain, unordered)
    }


@cache
def breeds() -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for place, row in read_table(HERE / "breeds.csv", COLUMNS):
        if (row["id"] or "".join(row.values())).startswith("#"):
            continue
        # A spreadsheet may save the class 3 as 3.0 or 3,00.
        row["risk"] = re.sub(r"[.,]0+$", "", row["risk"])
        if problem := breed_problem(row, found):
            raise ValueError(f"{place}: {problem}")
        found[row["id"]] = row
    if not found:
        raise ValueError("breeds.csv: the table lists no breed")
    return found


def breed_problem(row: dict[str, str], above: dict[str, dict[str, str]]) -> str | None:
    if not re.fullmatch(f"({'|'.join(PREFIX.values())})[a-z0-9-]+", row["id"]) or not row["en"]:
        return "a breed needs an English name, and an id such as DogBreed-beagle or CatBreed-maine-coon"
    if row["risk"] not in tariff()["risk"]:
        return f"'{row['risk']}' is no risk class: use one of {', '.join(tariff()['risk'])}"
    if row["id"] in above:
        return f"'{row['id']}' is also the id of a row above: keep one"
    return None


@cache
def tariff() -> dict[str, Any]:
    try:
        rates = tomllib.loads((HERE / "tariff.toml").read_text(encoding="utf-8-sig"))
        check_rates(rates)
        if missing := [key for key in RATES if key not in rates]:
            raise ValueError(f"it lacks {', '.join(missing)}")
    except ValueError as error:
        raise ValueError(f"tariff.toml: {error}") from None
    return rates


def check_rates(table: dict[str, Any], path: str = "") -> None:
    for key, value in table.items():
        if isinstance(value, dict):
            check_rates(value, f"{path}{key}.")
        elif key != "currency" and not (type(value) in (int, float) and 0 <= value < math.inf):
            raise ValueError(f"{path}{key} must be a number, such as 1.15, and not negative")


# A faulty table stops the flow from loading, rather than failing a customer's quote.
breeds()
