"""The pet flow's breeds, tariff and catalogues, without the engine."""

import ast
import importlib.util
import re
from datetime import date
from itertools import pairwise, product
from pathlib import Path
from types import SimpleNamespace

import pytest
from babel.messages.pofile import read_po
from ruamel.yaml import YAML

from heelwork import Refuse

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "flows" / "pet_insurance_quote"
FLOW = YAML(typ="safe").load(FOLDER / "flow.yaml")
spec = importlib.util.spec_from_file_location("pet_actions", FOLDER / "actions.py")
actions = importlib.util.module_from_spec(spec)
spec.loader.exec_module(actions)


def context(locale="en", key="key"):
    return SimpleNamespace(key=key, locale=locale, today=date(2026, 6, 15))


async def look_up(animal, name, locale="en"):
    return (await actions.look_up_breed(animal, name, context(locale)))["breedId"]


async def refusal(animal, name, locale="en"):
    with pytest.raises(Refuse) as caught:
        await look_up(animal, name, locale)
    assert caught.value.field == "breed"
    return caught.value.message.format(**caught.value.values)


@pytest.mark.parametrize(("animal", "least"), [("dog", 370), ("cat", 35)])
async def test_every_name_and_nickname_resolves_to_its_own_breed(animal, least):
    rows = [row for row in actions.breeds().values() if row["id"].startswith(animal.title())]
    assert len(rows) >= least
    for row in rows:
        assert actions.risk(row["id"]) > 0
        for name in actions.names(row):
            assert await look_up(animal, name) == row["id"], name
            assert await look_up(animal, " ".join(reversed(actions.words(name)))) == row["id"], name


@pytest.mark.parametrize(
    ("breed", "names"),
    [
        ("DogBreed-labrador-retriever", [" LABRADOR-retriever!", "labbe", "labrador retreiver", "labardor"]),
        ("DogBreed-german-shepherd", ["schäfer", "schafer", "Schaefer", "scha\u0308fer", "german shepard"]),
        ("DogBreed-golden-retriever", ["golden retriver", "Retriever (Golden)", "retreiver golden"]),
        ("DogBreed-labrador-retriever", ["Retriever du Labrador"]),
        ("DogBreed-rough-collie", ["Collie Rough", "COLLIE A POIL LONG", "collie, långhårig"]),
        ("DogBreed-german-shorthaired-pointer", ["Pointer, German Short-Haired"]),
        ("DogBreed-aidi", ["Atlas Mountain Dog (Aidi)"]),
        ("DogBreed-beagle-harrier", ["Beagle-Harrier"]),
        ("DogBreed-beagle", ["beagel", "beagle dog", "beagl"]),
        ("DogBreed-dachshund", ["tax", "Dackel", "teckel"]),
        ("CatBreed-maine-coon", ["mainecoon", "main coon", "Maine-Coon-Katze"]),
        ("CatBreed-domestic-shorthair", ["huskatt", "bondkatt", "Hauskatze"]),
        ("CatBreed-european-shorthair", ["Européen", "europeen"]),
    ],
)
async def test_spelling_is_forgiven(breed, names):
    for name in names:
        assert await look_up(breed[:3].lower(), name) == breed, name


@pytest.mark.parametrize(
    ("animal", "name", "locale", "said"),
    [
        ("dog", "terrier", "en", "Jack Russell Terrier, Yorkshire Terrier"),
        ("dog", "retriever", "en", "Labrador Retriever, Golden Retriever"),
        ("dog", "bulldog", "sv", "Fransk bulldogg, Engelsk bulldogg"),
        ("dog", "berger", "fr", "Berger allemand"),
        ("dog", "toy terrier", "en", "English Toy Terrier"),
        ("dog", "laika", "en", "East Siberian Laika"),
        ("dog", "Beagle / Pug", "en", "cannot find"),
        ("dog", "Boerboel", "en", "cannot find"),
        ("dog", "dog", "en", "Which breed"),
        ("dog", "???", "en", "cannot find"),
        ("cat", "barma", "de", "Heilige Birma, Burmakatze"),
        ("dog", "Maine Coon", "en", "Maine Coon is a cat breed"),
        ("cat", "beagel", "en", "Beagle is a dog breed"),
        *[("dog", mix, "en", "mixed breed") for mix in ("mixed", "blandras", "croisé", "Mischling", "lab mix")],
    ],
)
async def test_nothing_is_guessed(animal, name, locale, said):
    assert said in await refusal(animal, name, locale)


async def test_a_mix_has_one_or_two_breeds_and_the_bad_one_is_named():
    first = {"breed1Id": "DogBreed-beagle"}
    assert (await actions.look_up_mix("dog", "beagle", context()))["mixedBreed"] == first
    both = await actions.look_up_mix("dog", "beagle", context(), "mops")
    assert both["mixedBreed"] == {**first, "breed2Id": "DogBreed-pug"}
    with pytest.raises(Refuse) as caught:
        await actions.look_up_mix("dog", "beagle", context(), "terrier")
    assert caught.value.field == "mixedBreed.breed2"


async def test_a_draft_follows_from_its_key():
    first, repeat, other = [await actions.create_draft(context(key=key), petName="Bo") for key in "aab"]
    assert first == repeat
    assert first["draftId"] != other["draftId"]
    assert first["quoteUrl"] == f"https://insurer.example/quotes/{first['draftId']}"


def options(country):
    """Each option's values as the flow offers them, from the cheapest to the dearest."""
    return {
        name: sorted(case["enum"], reverse=name != "limit")
        for name in ("copay", "deductible", "limit")
        for case in FLOW["fields"][name]["cases"]
        if country in case["when"]
    }


# From the cheapest to the dearest.
BREEDS = {
    "dog": ["DogBreed-basenji", "DogBreed-beagle", "DogBreed-labrador-retriever", "DogBreed-boxer", "DogBreed-pug"],
    "cat": ["CatBreed-domestic-shorthair", "CatBreed-birman", "CatBreed-maine-coon", "CatBreed-persian"],
}
MARKETS = [*product(["SWE", "FRA", "GER"], BREEDS, ["health"]), ("GER", "dog", "liability")]


def pets(animal):
    return [{"breedId": BREEDS[animal][0]}, {"mixedBreed": {"breed1Id": BREEDS[animal][0]}}, {"mixedBreed": {}}]


async def quote(country, animal, kind, **changes):
    # The cheapest options, where rounding is likeliest to hide a difference.
    inputs = {name: values[0] for name, values in options(country).items()} | {"birthDate": "2026-01-01"} | changes
    return await actions.price_draft(
        context=context(), draftId="draft", country=country, animalType=animal, insuranceType=kind, **inputs
    )


async def rises(market, name, values, **others):
    prices = [(await quote(*market, **others, **{name: value}))["price"] for value in values]
    return all(0 < low < high for low, high in pairwise(prices))


@pytest.mark.parametrize("market", MARKETS, ids="-".join)
async def test_age_and_every_option_move_the_price(market):
    births = [f"{year}-01-01" for year in range(2026, 1995, -1)]
    for pet, (name, values) in product(pets(market[1]), {**options(market[0]), "birthDate": births}.items()):
        assert await rises(market, name, values, **pet), (pet, name)


@pytest.mark.parametrize("market", MARKETS, ids="-".join)
async def test_breeds_move_the_price(market):
    ids = BREEDS[market[1]]
    assert await rises(market, "breedId", ids)
    assert await rises(market, "mixedBreed", [{"breed1Id": breed} for breed in ids])
    assert await rises(market, "mixedBreed", [{"breed1Id": ids[0], "breed2Id": breed} for breed in ids])


@pytest.mark.parametrize(("kind", "measure"), list(product(["health", "liability"], ["weight", "height"])))
async def test_size_moves_the_price_of_an_unknown_mix(kind, measure):
    sizes = FLOW["fields"]["mixedBreed"]["fields"][measure]["enum"]
    assert await rises(("GER", "dog", kind), "mixedBreed", [{measure: size} for size in sizes])


async def test_country_insurance_type_and_going_outside_move_the_price():
    for animal in BREEDS:
        for pet in pets(animal):
            quotes = [await quote(country, animal, "health", **pet) for country in ("SWE", "FRA", "GER")]
            assert [each["currency"] for each in quotes] == ["SEK", "EUR", "EUR"]
            assert len({each["price"] for each in quotes}) == 3
    for pet in pets("dog"):
        liability, health = [await quote("GER", "dog", kind, **pet) for kind in ("liability", "health")]
        assert liability["price"] < health["price"]
    assert await rises(("FRA", "cat", "health"), "indoorOutdoor", ["indoor", "outdoor"])


async def test_a_pet_ages_on_its_birthday():
    assert await rises(MARKETS[0], "birthDate", ["2025-06-16", "2025-06-15"])


def texts(node):
    if isinstance(node, list):
        for item in node:
            yield from texts(item)
    elif isinstance(node, dict):
        for key, value in node.items():
            if key == "labels":
                yield from value.values()
            elif key in {"title", "description", "question", "label", "message", "text"}:
                yield value
            else:
                yield from texts(value)


@pytest.mark.parametrize("locale", ["sv", "fr", "de"])
def test_a_catalogue_has_every_text_and_keeps_its_placeholders(locale):
    nodes = ast.walk(ast.parse((FOLDER / "actions.py").read_bytes()))
    refusals = {n.args[1].value for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func) == "Refuse"}
    with (ROOT / "locales" / locale / "LC_MESSAGES" / "pet_insurance_quote.po").open("rb") as file:
        messages = [message for message in read_po(file, abort_invalid=True) if message.id]
    assert {message.id for message in messages} == {*texts(FLOW), *refusals} - {""}
    for message in messages:
        assert message.string and not message.fuzzy
        assert set(re.findall("{.*?}", message.string)) == set(re.findall("{.*?}", message.id))
