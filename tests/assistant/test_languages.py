"""Each rule holds in all four languages. It is Thursday 28 May 2026. The sentences are model-written."""

# ruff: noqa: E501

import json

import pytest
from ruamel.yaml import YAML

CODES = ("en", "sv", "fr", "de")
TO_COME = "{format: date, check: {that: NAME >= today, message: Too early.}}"
# A field's rules, and its label in each language.
FIELDS = {
    "guests": ("{type: integer, minimum: 1}", "Guests | Gäster | Convives | Gäste"),
    "rooms": ("{type: integer, minimum: 1}", "Rooms | Rum | Chambres | Zimmer"),
    "dogs": ("{type: integer, minimum: 0}", "Dogs | Hundar | Chiens | Hunde"),
    "day": (TO_COME, "Day | Dag | Jour | Tag"),
    "back": (TO_COME, "Return | Retur | Retour | Rückreise"),
    "hour": ("{format: time}", "Time | Tid | Heure | Uhrzeit"),
    "food": (
        "{enum: [fish, meat], synonyms: {fish: [fisk, poisson, Fisch], meat: [kött, viande, Fleisch]}}",
        "- | - | - | -",
    ),
    "sauna": ("{type: boolean}", "Sauna | Bastu | Sauna | Sauna"),
    "name": ("{}", "Name | Namn | Nom | Name"),
}
ANSWERS = {"guests": 2, "rooms": 1, "dogs": 1, "day": "2026-06-10", "back": "2026-06-20", "hour": "19:00:00"}
ANSWERS |= {"food": "fish", "sauna": True, "name": "Kim"}


def stay(code, asked):
    fields = {
        name: YAML(typ="safe").load(rules.replace("NAME", name)) | {"label": labels.split(" | ")[CODES.index(code)]}
        for name, (rules, labels) in FIELDS.items()
    }
    rest = [name for name in fields if name != asked]
    steps = [{"ask": asked}, {"ask": rest}, {"confirm": "agreed", "show": list(fields)}, {"end": "booked"}]
    return f"flow: stay\nlanguage: {code}\nfields: {json.dumps(fields | {'agreed': {}})}\nsteps: {json.dumps(steps)}"


FLOWS = {
    (code, asked): stay(code, asked) for code in CODES for asked in ("guests", "dogs", "day", "hour", "food", "name")
}


def cases(text):
    """A row has a sentence in each language, and then all that each of them changes."""
    rows = [line.strip().split("|") for line in text.strip().splitlines()]
    table = [(dict(zip(CODES, map(str.strip, row[:4]), strict=True)), row[4]) for row in rows]
    table = [pytest.param(said, YAML(typ="safe").load(f"{{{values}}}"), id=said["en"]) for said, values in table]
    return pytest.mark.parametrize(("said", "values"), table)


@pytest.fixture
def check(talk):
    def check(asked, said, values, **so_far):
        changes = {code: talk(FLOWS[code, asked]).start(**so_far).changes(text) for code, text in said.items()}
        assert changes == dict.fromkeys(CODES, values)

    return check


@cases("""
    we are eight | vi är åtta | nous sommes huit | wir sind acht | guests: 8
    just me | bara jag | juste moi | nur ich | guests: 1
    3 people, 2 rooms | 3 personer, 2 rum | 3 personnes, 2 chambres | 3 Personen, 2 Zimmer | guests: 3, rooms: 2
    rooms 2 dogs 1 | rum 2 hundar 1 | chambres 2 chiens 1 | Zimmer 2 Hunde 1 | rooms: 2, dogs: 1
    two double rooms | två dubbelrum | deux chambres doubles | zwei Doppelzimmer | rooms: 2
    one room, no dogs | ett rum, inga hundar | une chambre, pas de chiens | ein Zimmer, keine Hunde | rooms: 1, dogs: 0
    we have no dogs | vi har inga hundar | nous n'avons pas de chiens | wir haben keine Hunde | dogs: 0
    for a party of 6 | för ett sällskap på 6 | pour un groupe de 6 | für eine Gruppe von 6 | guests: 6
    7 June, 4 people | 7 juni, 4 personer | 7 juin, 4 personnes | 7. Juni, 4 Personen | day: "2026-06-07", guests: 4
    at 7 pm 10 people | kl 19 10 personer | à 19 heures 10 personnes | um 19 Uhr 10 Personen | hour: "19:00:00", guests: 10
""")
def test_a_number_goes_to_what_it_counts(check, said, values):
    check("food", said, values)


@cases("""
    4 to 5 people | 4-5 personer | de 4 à 6 personnes | 4 bis 5 Personen |
    between 4 and 6 | mellan 4 och 6 | entre 4 et 6 | zwischen 4 und 6 |
    me and three friends | jag och tre vänner | moi et trois amis | ich und drei Freunde |
    one more person | en person till | une personne de plus | noch eine Person |
    2 adults and 2 kids | 2 vuxna och 2 barn | 2 adultes et 2 enfants | 2 Erwachsene und 2 Kinder |
    3 + 1 | 2 x 4 | 2+2 | 3 + 1 |
    just me, my son and Kim | bara jag, min son och Kim | juste moi, mon fils et Kim | nur ich, mein Sohn und Kim |
    for a moment | för ett ögonblick | pour un moment | für einen Moment |
    aged 5 and 7 years | 5 och 7 år | 5 et 7 ans | 5 und 7 Jahre |
""")
def test_a_range_a_difference_or_a_part_is_no_count(check, said, values):
    check("guests", said, values)


@cases("""
    none | inga | aucun | keine | dogs: 0
    no thanks | nej tack | non merci | nein danke | dogs: 0
    no, I don't know | nej vet inte | non je ne sais pas | nein weiß nicht |
    that's wrong | det är fel | c'est faux | das ist falsch |
""")
def test_a_plain_no_counts_none(check, said, values):
    check("dogs", said, values)


@cases("""
    in a week | om en vecka | dans une semaine | in einer Woche | day: "2026-06-04"
    Friday the 12th | fredag den 12 | vendredi 12 | Freitag, den 12. | day: "2026-06-12"
    the fifth of June | den femte juni | le cinq juin | am fünften Juni | day: "2026-06-05"
    Saturday morning | lördag morgon | samedi matin | Samstag Morgen | day: "2026-05-30"
    from the 5th to the 9th of July | från den 5 till den 9 juli | du 5 au 9 juillet | vom 5. bis 9. Juli | day: "2026-07-05", back: "2026-07-09"
    a Friday in July | en fredag i juli | un vendredi en juillet | ein Freitag im Juli |
    a week from Friday | en vecka från fredag | vendredi en huit | Freitag in einer Woche |
    the 5th or 6th of June | 5 eller 6 juni | le 5 ou 6 juin | am 5. oder 6. Juni |
    the 30th to the 2nd of July | den 30 till den 2 juli | du 30 au 2 juillet | vom 30. bis 2. Juli |
    Sunday at the latest | senast söndag | dimanche au plus tard | spätestens Sonntag |
    Friday, that doesn't work | fredag, det går inte | vendredi, ça ne marche pas | Freitag, das geht nicht |
    I'm away on Friday | jag är bortrest på fredag | je suis absent vendredi | am Freitag bin ich weg |
    do you open on Sunday | öppnar ni på söndag | ouvrez-vous dimanche | öffnet ihr am Sonntag |
""")
def test_a_day_is_read_only_if_it_is_exact_and_wanted(check, said, values):
    check("day", said, values)


@cases("""
    this evening at 8 | ikväll kl 8 | ce soir à 8h | heute Abend um 8 | day: "2026-05-28", hour: "20:00:00"
    Saturday night at 8 | lördagkväll kl 8 | samedi soir vers 8h | Samstagabend um 8 | day: "2026-05-30", hour: "20:00:00"
    11:30 in the morning | 11:30 på förmiddagen | à 11h30 du matin | 11:30 am Morgen | hour: "11:30:00"
    ten past six pm | tio över sex på kvällen | six heures dix du soir | zehn nach sechs abends | hour: "18:10:00"
    around eight pm | vid tjugo | vers vingt heures | gegen zwanzig Uhr | hour: "20:00:00"
    7 or 8 pm | 19 eller 20 | 19 ou 20h | 19 oder 20 Uhr |
    7 pm is too late | kl 19 är för sent | 19h c'est trop tard | 19 Uhr ist zu spät |
    for one night | i en natt | pour une nuit | für eine Nacht |
""")
def test_a_time_is_read_with_its_part_of_the_day(check, said, values):
    check("hour", said, values)


@cases("""
    not meat but fish | inte kött utan fisk | pas de viande mais du poisson | nicht Fleisch sondern Fisch | food: fish
    the last one | den sista | le dernier | das letzte | food: meat
    without sauna | utan bastu | sans sauna | ohne Sauna | sauna: false
    skip the sauna | skippa bastun | oubliez le sauna | Sauna auslassen | sauna: false
    without meat | utan kött | sans viande | ohne Fleisch |
    allergic to fish | allergisk mot fisk | allergique au poisson | allergisch gegen Fisch |
    fish is my brother's | fisk tog min bror | le poisson c'est mon frère | Fisch hatte mein Bruder |
""")
def test_a_choice_is_the_users_own_and_not_denied(check, said, values):
    check("food", said, values)


@cases("""
    I am Kim | jag är Kim | je suis Kim | ich bin Kim | name: Kim
    my name is kim | jag heter kim | je m'appelle kim | ich heiße kim | name: kim
    Jean de la Tour | Jean de la Tour | Jean de la Tour | Jean de la Tour | name: Jean de la Tour
    I am hungry | jag är hungrig | je suis fatigué | ich bin müde |
    a rabbit | en kanin | un lapin | ein Kaninchen |
    start over | börja om | recommencer | von vorne |
""")
def test_a_remark_is_no_name(check, said, values):
    check("name", said, values)


@cases("""
    yes, is there a lift? | ja, finns det en hiss? | oui, y a-t-il un ascenseur ? | ja, gibt es einen Lift? | agreed: true
    I'm happy with that | jag är nöjd med det | cela me conviendra | damit bin ich zufrieden | agreed: true
    no we are 5 | nej vi är 5 | non nous sommes 5 | nein wir sind 5 | guests: 5
    change from 2 to 4 people | ändra från 2 till 4 personer | changez de 2 à 4 personnes | von 2 auf 4 Personen ändern | guests: 4
    I would like | jag skulle gärna | je voudrais bien | ich hätte gern |
    is that right | stämmer allt det | est-ce correct | stimmt das alles |
""")
def test_a_summary_takes_a_yes_or_a_correction(check, said, values):
    check("name", said, values, **ANSWERS)


@pytest.mark.parametrize(
    ("asked", "said", "values"),
    [
        ("guests", "5 inte 4", {"guests": 5}),
        ("guests", "4 ou 5", {}),
        ("food", "ohne Fleisch", {}),
        ("day", "am 5. Juni um 18 Uhr", {"day": "2026-06-05", "hour": "18:00:00"}),
        ("name", "jag heter Kim", {"name": "Kim"}),
        ("name", "Hans van der Berg", {"name": "Hans van der Berg"}),
        ("name", "De La Cruz", {"name": "De La Cruz"}),
    ],
)
def test_a_message_is_read_in_its_own_language_and_a_name_has_none(talk, asked, said, values):
    assert talk(FLOWS["en", asked]).start().changes(said) == values
