"""An example insurer's back end. The breed names are model-written and the tariff is invented."""

import csv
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

HERE = Path(__file__).parent
LANGUAGES = ("en", "sv", "fr", "de")
COLUMNS = ("id", "risk", *LANGUAGES, "nicknames")
RATES = ("per_year_of_age", "mix", "country", "risk", "weight", "height", "lifestyle", "copay", "deductible", "limit")
PREFIX = {"dog": "DogBreed-", "cat": "CatBreed-"}
MOST_CANDIDATES = 6
UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa"})
# These two are searched for in plain() text.
MIXED = re.compile(r"mix|cross|mutt|mongrel|blandras|blandning|korsning|croise|batard|corniaud|melange|misch|kreuzung")
SPECIES = {
    "dog": re.compile(r"^chien|(dog|hund|puppy)$"),
    "cat": re.compile(r"^chat|(cat|katt|katze|kitten)$"),
}


async def look_up_breed(animalType: str, breed: str, context: Context) -> dict[str, str]:
    return {"breedId": identify(animalType, breed, "breed", context.locale)}


async def look_up_mix(animalType: str, breed1: str, context: Context, breed2: str | None = None) -> dict[str, Any]:
    ids = {"breed1Id": identify(animalType, breed1, "mixedBreed.breed1", context.locale)}
    if breed2:
        ids["breed2Id"] = identify(animalType, breed2, "mixedBreed.breed2", context.locale)
    return {"mixedBreed": ids}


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
    key, known = plain(name), spellings(animal)
    if key in known:
        return known[key]
    if MIXED.search(key):
        if field == "breed":
            raise Refuse(field, "That sounds like a mix. Please mark your pet as a mixed breed instead.")
        raise Refuse(field, "Please name one breed at a time, or say that you do not know the breeds.")

    if found := readings(animal, key):
        # A fragment ("water dog") may belong to a breed that the table lacks, so even a lone match is only offered.
        if len(found) == 1 and near(animal, key):
            return found[0]
        raise Refuse(field, "Which breed do you mean? For example: {candidates}.", candidates=listed(found, locale))

    if len(other := near("cat" if animal == "dog" else "dog", key)) == 1:
        breed = listed(other, locale)
        if animal == "dog":
            raise Refuse(field, "{breed} is a cat breed, but this quote is for a dog.", breed=breed)
        raise Refuse(field, "{breed} is a dog breed, but this quote is for a cat.", breed=breed)

    ranked = process.extract(key, list(known), scorer=fuzz.ratio, limit=20)
    closest = list(dict.fromkeys(known[spelling] for spelling, _, _ in ranked))[:3]
    raise Refuse(
        field, "We cannot find that breed. The closest names are: {candidates}.", candidates=listed(closest, locale)
    )


def readings(animal: str, key: str) -> list[str]:
    """The breeds that the key misspells or is a part of."""
    partial = [breed for spelling, breed in spellings(animal).items() if len(key) > 2 and key in spelling]
    return list(dict.fromkeys(near(animal, key) + partial))


def near(animal: str, key: str) -> list[str]:
    """The breeds within a small typo of the key, or that it names with the species added ("Bengal cat")."""
    known = spellings(animal)
    if (bare := SPECIES[animal].sub("", key)) in known:
        return [known[bare]]
    # Short names get less slack: "toy terrier" is two letters from "fox terrier".
    typos = 0 if len(key) < 5 else 1 if len(key) < 13 else 2
    matches = process.extract(key, list(known), scorer=OSA.distance, score_cutoff=typos, limit=None)
    return list(dict.fromkeys(known[spelling] for spelling, _, _ in matches))


def listed(ids: list[str], locale: str) -> str:
    rows = [breeds()[breed] for breed in ids[:MOST_CANDIDATES]]
    return ", ".join(row[locale] if locale in LANGUAGES and row[locale] else row["en"] for row in rows)


def plain(name: str) -> str:
    """Without case, accents, punctuation or spaces: the languages disagree on which names are one word."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))


def names(row: dict[str, str]) -> list[str]:
    return list(filter(None, [*(row[language] for language in LANGUAGES), *row["nicknames"].split("|")]))


@cache
def spellings(animal: str) -> dict[str, str]:
    """Breed ids by every plain spelling."""
    return {
        plain(spelling): breed
        for breed, row in breeds().items()
        if breed.startswith(PREFIX[animal])
        for name in names(row)
        for spelling in (name, unicodedata.normalize("NFC", name.lower()).translate(UMLAUTS))
    }


@cache
def breeds() -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    with (HERE / "breeds.csv").open(encoding="utf-8-sig", newline="") as file:
        table = csv.DictReader(file)
        if not set(COLUMNS) <= set(table.fieldnames or ()):
            raise ValueError(f"breeds.csv:1: the first line must name the columns {','.join(COLUMNS)}, with commas")
        for row in table:
            if not any(row.values()) or row["id"].startswith("#"):
                continue
            if problem := breed_problem(row, found):
                raise ValueError(f"breeds.csv:{table.line_num}: {problem}")
            found[row["id"]] = row
    if not found:
        raise ValueError("breeds.csv: the table lists no breed")
    return found


def breed_problem(row: dict[str, str], above: dict[str, dict[str, str]]) -> str | None:
    if None in row or None in row.values():
        return "this row has more or fewer cells than the header"
    if not re.fullmatch(f"({'|'.join(PREFIX.values())})[a-z0-9-]+", row["id"]) or not row["en"].strip():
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
