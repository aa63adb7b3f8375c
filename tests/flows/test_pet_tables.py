"""The pet flow's breed table and tariff, as someone who has copied the flow may save them."""

import shutil

import pytest

from docs import ROOT
from heelwork import FlowError, load_flows
from scenario import asked

PET = ROOT / "flows/pet_insurance_quote"
BREEDS = "id,risk,en,sv,fr,de,nicknames\nDogBreed-german-shepherd,4,German Shepherd,,,,schäfer\n"
TARIFF = (PET / "tariff.toml").read_text("utf-8")
DOG = {"country": "SWE", "animalType": "dog", "petName": "Bo", "isCurrentlyInsured": "no", "isMixedBreed": False}


def pet_flow(folder, breeds=BREEDS, tariff=TARIFF):
    shutil.copytree(PET, folder, dirs_exist_ok=True)
    (folder / "breeds.csv").write_bytes(breeds.encode("utf-8-sig"))
    (folder / "tariff.toml").write_bytes(tariff.encode("utf-8-sig"))
    return folder


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(BREEDS.replace("\n", "\r\n"), id="Windows"),
        pytest.param(f"{BREEDS}\n# Cats come later\n,,,,,,\n", id="comment and empty rows"),
        pytest.param(BREEDS.replace("ä", "a\u0308"), id="accents apart"),
        pytest.param(BREEDS.replace(",", ";").replace(";4;", ";4,0;"), id="semicolons and a decimal comma"),
        pytest.param("Our breeds\n\n" + BREEDS.replace("id,risk", "ID, Risk"), id="a title and capitals"),
    ],
)
def test_the_breed_table_is_read_as_people_save_it(scenario, tmp_path, saved):
    chat = scenario(pet_flow(tmp_path, saved))
    assert "gender" in asked(chat.start(DOG | {"breed": "Schaefer"}))
    assert chat.state["breedId"] == "DogBreed-german-shepherd"


@pytest.mark.parametrize(
    ("saved", "fault"),
    [
        (BREEDS.replace(",4,", ",n/a,"), "2: 'n/a' is no risk class: use one of 1, 2"),
        (BREEDS.replace("DogBreed-", ""), "2: a breed needs an English name, and an id"),
        (BREEDS + "DogBreed-german-shepherd,1,Alsatian,,,,\n", "3: 'DogBreed-german-shepherd' is also the id"),
        (BREEDS.replace("schäfer", "schäfer,gsd"), "2: this row has more cells"),
        (BREEDS.replace(",nicknames", ""), "1: .*must name the columns .*nicknames"),
        (BREEDS.splitlines()[0], " the table lists no breed"),
    ],
)
def test_a_faulty_breed_table_stops_the_flow_from_loading(tmp_path, saved, fault):
    with pytest.raises(FlowError, match=rf"breeds\.csv:{fault}"):
        load_flows(pet_flow(tmp_path, saved))


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        ("mix = 0,9", "line 5"),
        ('mix = "0.9"', "mix must be a number"),
        ("mix = nan", "mix must be a number"),
        ("mix = -0.9", "not negative"),
        ("", "it lacks mix"),
    ],
)
def test_a_faulty_tariff_stops_the_flow_from_loading(tmp_path, written, fault):
    with pytest.raises(FlowError, match=rf"tariff\.toml: .*{fault}"):
        load_flows(pet_flow(tmp_path, tariff=TARIFF.replace("mix = 0.9", written)))


def test_a_rate_that_the_tariff_lacks_gives_no_price(scenario, tmp_path):
    breeds = BREEDS + "CatBreed-manx,2,Manx,,,,\n"
    chat = scenario(pet_flow(tmp_path, breeds, TARIFF.replace("outdoor =", "outside =")))
    cat = {"animalType": "cat", "breed": "manx", "indoorOutdoor": "outdoor", "gender": "male", "isNeutered": True}
    chat.start(DOG | cat | {"birthDate": "2021-04-03", "municipality": "Uppsala"})
    assert chat.say({"confirmed": True})["code"] == "flow_failed"
