"""The flows that these tests talk to, and answers for them."""

from pathlib import Path

PET = "pet_insurance_quote"
RENTAL = Path(__file__).with_name("rental")

DOG = {
    "country": "SWE",
    "animalType": "dog",
    "petName": "Sixten",
    "isMixedBreed": False,
    "isCurrentlyInsured": "no",
    "breed": "Beagle",
    "gender": "male",
    "isNeutered": True,
    "birthDate": "2020-09-14",
    "municipality": "Lund",
}
VAN = {
    "size": "L",
    "seats": 5,
    "doors": 4,
    "extras": ["gps", "straps"],
    "slot": 1400,
    "budget": 12050,
    "share": 0.25,
    "stops": ["Ystad", "Kivik"],
    "address": {"street": "Storgatan 1"},
    "drivers": [{"name": "Ann", "born": "1990-01-02"}, {"name": "Bo", "born": "1991-03-04"}],
}


def padded(value, schema):
    """What strict mode makes of a value: every key is there, and null where nothing was said."""
    if "properties" in schema and isinstance(value, dict):
        return {name: padded(value.get(name), part) for name, part in schema["properties"].items()}
    if "items" in schema and isinstance(value, list):
        return [padded(item, schema["items"]) for item in value]
    return value
