"""An author's flow, drawn from its declarations alone."""

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def fill_in(visitor, then="Continue", **texts):
    await visitor.box("Hour?").select_option("0")
    usual = {"Weight?": "2", "Budget?": "10", "Share?": "5", "Day?": "2026-06-01", "Street": "Main St"}
    await visitor.answer(usual | {f"{name.title()}?": text for name, text in texts.items()}, then=then)


async def given(visitor):
    return await visitor.find("heelwork-chat").evaluate("chat => chat.view.given")


async def test_each_control_gives_a_value_of_its_type(visit, site):
    visitor = await visit(f"{site.home}?flow=controls&lang=de")
    await visitor.choose("Extras?", "wifi")
    await visitor.choose("Extras?", "breakfast")
    await visitor.choose("Lift (optional)", "Nein")
    await visitor.press("Weitere hinzufügen", "Weitere hinzufügen")
    for label, text in {"Eintrag 1": "a", "Eintrag 2": "b", "Eintrag 3": "c", "Floor (optional)": "0"}.items():
        await visitor.box(label).fill(text)
    await visitor.press("Entfernen: Eintrag 2")
    await visitor.finds_it_accessible()
    await fill_in(visitor, "Weiter", weight="2,5", budget="1.250,5", share="7")
    await visitor.press("Überspringen")
    await visitor.answer({"Pin?": "12 34"}, then="Weiter")
    expected = {
        "locale": "de",
        "weight": 2.5,
        "budget": 125050,
        "share": 0.07,
        "day": "2026-06-01",
        "extras": ["wifi", "breakfast"],
        "tags": ["a", "c"],
        "address": {"street": "Main St", "floor": 0, "lift": False},
        "hour": 0,
        "nickname": None,
        "story": None,
    }
    assert await given(visitor) == expected
    assert (await visitor.rows()).items() >= {"Budget": "1.250,50 €", "Pin": "•••", "Nickname": "–"}.items()

    for label in ("Weight", "Budget", "Share", "Day", "Extras", "Tags", "Address", "Hour"):
        await visitor.press(f"Ändern: {label}", "Speichern")
    assert await given(visitor) == expected

    await visitor.press("Hinzufügen: Nickname")
    await visitor.answer({"Nickname? (optional)": "Bo"}, then="Speichern")
    await visitor.press("Ändern: Address")
    await visitor.answer({"Floor (optional)": ""}, then="Speichern")
    assert await given(visitor) == expected | {"nickname": "Bo", "address": {"street": "Main St", "lift": False}}


async def test_a_time_a_date_time_and_a_duration_have_controls_that_show_them_again(visit, site):
    visitor = await visit(f"{site.home}?flow=times")
    await expect(visitor.box("Opens?")).to_have_attribute("type", "time")
    await expect(visitor.box("Start?")).to_have_accessible_description("Europe/Paris")
    await visitor.finds_it_accessible()
    typed = {"Opens?": "07:30", "Start?": "2027-03-05T14:30", "Length?": "1.5", "Fee?": "15"}
    await visitor.answer(typed)
    expected = {"opens": "07:30:00", "start": "2027-03-05T14:30:00+01:00", "length": "PT1H30M", "fee": 1500}
    await visitor.press("Change: Opens", "Save", "Change: Start", "Save", "Change: Fee", "Save", "Change: Length")
    assert await given(visitor) == expected
    await expect(visitor.box("Length?")).to_have_value("90")
    await visitor.box("Unit: Length?").select_option("days")
    await visitor.press("Save")
    await visitor.sees("90 days")


async def test_a_bad_value_is_asked_again_and_the_good_ones_are_kept(visit, site):
    visitor = await visit(f"{site.home}?flow=controls")
    await fill_in(visitor, budget="1.250", weight="31")
    refusal = "Give an amount in EUR. For example: €12.50 EUR"
    await expect(visitor.box("Budget?")).to_have_accessible_description(refusal)
    await expect(visitor.box("Budget?")).to_have_value("1.250")
    await visitor.answer({"Budget?": "1,250"})
    await expect(visitor.find(".card input")).to_have_count(1)
    await visitor.sees("It must be at most 30.", ".refusal")
    await expect(visitor.find(".card input")).to_have_value("31")
    assert (await given(visitor)).items() >= {"budget": 125000, "extras": [], "tags": []}.items()


async def test_a_list_grows_and_shrinks_from_its_summary(visit, site):
    visitor = await visit(f"{site.home}?flow=party")
    await visitor.answer({"Who is coming?": "Ann"})
    await visitor.press("Yes")
    await visitor.answer({"Who is coming?": "Bo"})
    await visitor.press("No", "Add to Guests")
    await visitor.answer({"Who is coming?": "Cy"})
    await expect(visitor.find(".value")).to_have_text(["Ann", "Bo", "Cy"])
    await expect(visitor.button("Add to Guests")).to_have_count(0)
    await visitor.finds_it_accessible()
    await visitor.press("Remove: Guests · 2")
    await expect(visitor.find(".notice")).to_have_count(0)
    await visitor.press("No")
    await expect(visitor.find(".value")).to_have_text(["Ann", "Cy"])


async def test_a_flows_own_widget_is_drawn_and_a_sent_step_locks_its_rows(visit, site):
    visitor = await visit(f"{site.home}?flow=order")
    await visitor.answer({"Which flavour?": "lemon"})
    await visitor.sees("Cakes cannot be returned.")
    await visitor.page.reload()
    await visitor.press("Continue", "Confirm", "Five stars for lemon </script>")
    assert await visitor.rows() == {"Flavour": "lemon", "Order number": "A-1", "Stars": "5"}
    await expect(visitor.button("Change: Flavour")).to_have_count(0)


async def test_a_widget_that_throws_gives_way_to_the_standard_card(visit, site):
    visitor = await visit(f"{site.home}?flow=order")
    await visitor.answer({"Which flavour?": "lemon"})
    await visitor.page.evaluate("Heelwork.registerWidget('terms', () => { throw new Error('a slip') })")
    await visitor.press("Continue")
    await expect(visitor.button("Confirm")).to_be_visible()
    assert visitor.faults.pop() == "a slip"
