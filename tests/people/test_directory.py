"""Reading a directory of services, and filtering it by needs."""

import json
from datetime import date

import pytest

from heelwork import FlowError
from heelwork.standards.directory import COLUMNS, filter_service_directory, read_directory, vocabulary
from heelwork.standards.directory.hours import HOURS, is_open

TODAY = date(2026, 6, 1)
CLEAN = """\
service_name,service_types,languages,hours,cost,access_features,intake_as_listed,last_verified
Zinnia,advice|meals,English|Español,Mon-Fri 9-5,"5,50",ramp|hearing loop,Walk in,2026-03-03
Aster,Advice,Español,Sat 18:00-21:00,Free,ramp,Call,2026-03-02
Moss,beds,English,24/7,Free,,Referral,
Fern,meals,Urdu,By appointment,Free,hearing loop,Call,2026-05-25
"""


def read(folder, text):
    (folder / "d.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_directory(folder / "d.csv")


def dated(*days):
    old = ("2026-03-03", "2026-03-02", "2026-05-25")
    return CLEAN.replace(old[0], days[0]).replace(old[1], days[1]).replace(old[2], days[2])


@pytest.fixture
def rows(tmp_path):
    return read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("types", "more", "names", "unmatched"),
    [
        (["advice", "beds"], {}, ["Zinnia", "Aster", "Moss"], []),
        (["ADVICE", "dentist"], {"languages": ["espanol", "Urdu"]}, ["Zinnia", "Aster"], ["dentist", "Urdu"]),
        (["advice", "meals"], {"access_needs": ["ramp", "hearing loop"]}, ["Zinnia"], []),
        (["advice", "meals"], {"hours": "Evenings"}, ["Aster"], ["meals"]),
        (["advice", "beds"], {"hours": "weekday evening"}, ["Moss"], ["advice"]),
        (["advice"], {"hours": "morning or night"}, ["Zinnia"], ["night"]),
        (["advice"], {"hours": "teatime"}, [], ["advice", "teatime"]),
        ([], {"languages": ["Urdu"]}, ["Fern"], []),
    ],
)
def test_options_meet_the_needs_in_the_directorys_order(rows, types, more, names, unmatched):
    found = filter_service_directory(types, rows, **more, today=TODAY)
    assert ([each["service_name"] for each in found["options"]], found["unmatched_needs"]) == (names, unmatched)
    assert all(tuple(option) == COLUMNS for option in found["options"])


@pytest.mark.parametrize(
    ("days", "today", "marked"),
    [
        (90, TODAY, ["O-2", "O-3"]),
        (91, TODAY, ["O-3"]),
        (30, TODAY, ["O-1", "O-2", "O-3"]),
        (90, date(2026, 4, 1), ["O-3", "O-4"]),
    ],
)
def test_a_listing_is_verified_first_if_its_date_is_old_missing_or_to_come(rows, days, today, marked):
    found = filter_service_directory([], rows, verify_after_days=days, today=today)
    assert found["verify_first"] == [each["option_id"] for each in found["options"] if each["verify_first"]] == marked


@pytest.mark.parametrize("days", [29, 366])
def test_the_days_have_bounds(rows, days):
    with pytest.raises(ValueError, match="30 to 365"):
        filter_service_directory([], rows, verify_after_days=days, today=TODAY)


def test_the_vocabulary_has_each_need_once(rows):
    assert vocabulary(rows)["service_types"] == ["advice", "beds", "meals"]


@pytest.mark.parametrize(
    ("hours", "met"),
    [
        ("Monday to Friday, 18:00 to 21:00", "evening weekday"),
        ("Sat 9-5", "morning afternoon weekend"),
        ("Tues. 6–9pm", "evening weekday"),
        ("Sun 9am-noon", "morning weekend"),
        ("Fri-Mon 22:00-06:00", "night weekday weekend"),
        ("0900-1830", "morning afternoon"),
        ("Weekday evenings", "evening weekday"),
        ("Sat 5-9", "weekend"),
        ("Mon 9-12, Sat closed", "morning weekday"),
        ("Daily 9-12; closed weekends", "morning weekday"),
        ("24/7 except nights", "morning afternoon evening weekday weekend"),
        ("No evening sessions", ""),
        ("Sat 9-12 (until 2026-05-31); Mon 13-15 (until 2026-06-01)", "afternoon weekday"),
        ("Monthly: call 555-0100 after 2026-10-12", ""),
    ],
)
def test_hours_are_read_as_people_write_them(hours, met):
    assert " ".join(need for need in HOURS if is_open(hours, [need], TODAY.isoformat())) == met


@pytest.mark.parametrize("hours", ["Mon-Fri 9-12, Sat 18-21", "9-12 Mon-Fri, 18-21 Sat", "Mon-Fri 9-12; Sat 18-21"])
def test_times_belong_to_their_own_days(hours):
    asks = (["weekend", "evening"], ["weekday", "evening"], ["weekend", "morning"])
    assert [is_open(hours, needs, "2026-06-01") for needs in asks] == [True, False, False]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";").replace('"5;50"', "5,50"),
        CLEAN.replace(",", "\t").replace('"5\t50"', "5,50"),
        "County services, spring 2026\n,,,\n\n" + CLEAN.replace("\n", ",,\n,,,\n"),
        CLEAN.replace("service_name,service_types", " Service Name , Services").replace(
            "last_verified", "Last verified"
        ),
        CLEAN.replace("advice|meals", '"advice, meals"').replace("ramp|hearing loop", '"ramp\nhearing loop"'),
        CLEAN.replace("Referral,", "Referral,n/a") + CLEAN.splitlines()[0],
        CLEAN.replace("verified\n", "verified,status\n") + "Gone,beds,,,,,,,Inactive\n",
        dated("3 March 2026", '"Mar 2, 2026"', "25-May-2026"),
        dated("03/03/2026", "02/03/2026", "25/05/2026"),
        dated("3/3/2026 0:00", "3/2/2026 0:00", "5/25/2026 0:00"),
        dated("03.03.2026", "02.03.2026", "2026/05/25"),
        dated("2026-03-03T09:00:00Z", "2026-03-02 00:00:00", "20260525"),
    ],
)
def test_a_file_saved_from_a_spreadsheet_reads_the_same(tmp_path, rows, text):
    assert read(tmp_path, text) == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (dated("03/03/2026", "02/03/2026", "2026-05-25"), "d.csv:3: last_verified '02/03/2026' is not one certain day"),
        (dated("13/03/2026", "02/03/2026", "05/25/2026"), "d.csv:3: last_verified"),
        (dated("2026-02-30", "46083", "25/05/26"), "(?s)d.csv:2: .*d.csv:3: .*d.csv:5: "),
        (CLEAN.replace('"5,50"', "5,50"), "d.csv:2: this row has more cells"),
        (CLEAN.replace("Moss", '"Moss'), "d.csv:4: this row cannot be read"),
        (CLEAN.replace("Aster", ""), "d.csv:3: this row has no service_name"),
        (CLEAN.replace("beds", ""), "d.csv:4: this service has no service_types"),
        (CLEAN.replace("languages", "langauges"), "did you mean 'languages'"),
        (CLEAN.replace("cost", "Language"), "d.csv:1: two columns mean 'languages'"),
        (CLEAN.encode("cp1252"), "d.csv:2: not UTF-8"),
        (CLEAN.splitlines()[0], "lists no service"),
        ("a,b\n1,2\n", "must name the columns service_name, service_types"),
        pytest.param("x" * 200_000, "must name the columns", id="one long line"),
    ],
)
def test_a_file_that_could_be_misread_is_refused_by_row_and_cause(tmp_path, text, message):
    with pytest.raises(FlowError, match=message):
        read(tmp_path, text)


TABLES = {
    "services": "id,name,status,application_process,fees_description,assured_date\n"
    "s1,Quay,active,Walk in,,2026-04-01\ns2,Weir,active,,Free,\ns3,Gone,defunct,,,\n",
    "attributes": "id,link_id,taxonomy_term_id\na1,s1,t1\na2,s1,t2\na3,s2,t2\na4,l1,t1\n",
    "taxonomy_terms": 'id,name\nt1,"Debt, rent and bills"\nt2,Meals\n',
    "languages": "id,service_id,location_id,name,code\nx1,s1,l1,Welsh,cy\nx2,,l1,,en\n",
    "schedules": "id,service_id,location_id,byday,opens_at,closes_at\n"
    'h1,s1,l1,"MO,SA",18:00:00Z,20:30:00Z\nh2,,l1,TU,9:00,12:00\n',
    "cost_options": "id,service_id,option,currency,amount\nc1,s1,Adults,gbp,3\n",
    "service_at_location": "id,service_id,location_id\nv1,s1,l1\nv2,s2,l1\n",
    "accessibility": "id,location_id,description\ny1,l1,Lift\n",
}
QUAY = {
    "service_name": "Quay",
    "service_types": ["Debt, rent and bills", "Meals"],
    "languages": ["Welsh", "en"],
    "hours": "Monday, Saturday 18:00 to 20:30",
    "cost": "Adults: 3 GBP",
    "access_features": ["Lift"],
    "intake_as_listed": "Walk in",
    "last_verified": "2026-04-01",
}


def test_an_hsds_package_is_joined_through_its_links(tmp_path):
    for name, text in TABLES.items():
        (tmp_path / f"{name}.csv").write_text(text)
    quay, weir = read_directory(tmp_path)
    assert quay == QUAY
    assert (weir["languages"], weir["hours"], weir["last_verified"]) == (["en"], "Tuesday 09:00 to 12:00", "")


def test_nested_hsds_reads_like_its_tables(tmp_path):
    service = {
        "name": "Quay",
        "application_process": "Walk in",
        "assured_date": "2026-04-01",
        "attributes": [{"taxonomy_term": {"name": name}} for name in QUAY["service_types"]],
        "languages": [{"name": "Welsh"}, {"code": "en"}],
        "schedules": [{"byday": "MO,SA", "opens_at": "18:00", "closes_at": "20:30"}],
        "cost_options": [{"option": "Adults", "currency": "gbp", "amount": 3}],
        "service_at_locations": [{"location": {"accessibility": [{"description": "Lift"}]}}, None],
    }
    for document in (service, [service], {"contents": [service]}):
        (tmp_path / "d.json").write_text(json.dumps(document))
        assert read_directory(tmp_path / "d.json") == [QUAY]


def test_a_packages_descriptor_names_files_only_within_its_folder(tmp_path):
    (tmp_path / "in").mkdir()
    for file in (tmp_path / "all.csv", tmp_path / "in/all.csv"):
        file.write_text(TABLES["services"])
    descriptor = tmp_path / "in/datapackage.json"
    descriptor.write_text(json.dumps({"resources": [{"name": "service", "path": "all.csv"}]}))
    assert len(read_directory(descriptor)) == 2
    descriptor.write_text(json.dumps({"resources": [{"name": "service", "path": "../all.csv"}]}))
    with pytest.raises(FlowError, match="within this folder"):
        read_directory(descriptor)
