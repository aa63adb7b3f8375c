"""docs/subjects.md says what the product does."""

import re
import runpy

from fastapi.testclient import TestClient

from docs import ROOT, blocks
from heelwork_api.http import issuer

PAGE = "docs/subjects.md"


def run_example(number, folder):
    (folder / "example.py").write_text(blocks(PAGE, "python")[number])
    return runpy.run_path(str(folder / "example.py"))


def test_the_first_example_prints_what_it_says(tmp_path, capsys):
    run_example(0, tmp_path)
    assert capsys.readouterr().out.splitlines() == re.findall(r"^ +# (.*)", blocks(PAGE, "python")[0], re.MULTILINE)


def test_the_sign_in_recipe_takes_a_refund_from_a_customer_to_a_manager(tmp_path):
    app = run_example(1, tmp_path)["app"]
    customer, staff = (TestClient(app, cookies={"session": f"cookie-{number}"}) for number in (1, 2))

    def call(action, **updates):
        return customer.post("/help/v1/flows/order_refund", json={"action": action, "stateUpdates": updates}).json()

    assert call("start", order="A-1077", reason="damaged")["status"] == "widget"
    waiting = call("continue", confirmed=True)
    (item,) = staff.get("/help/v1/inbox").json()["items"]
    assert item["data"]["customerId"] == "c-1001"
    decision = {"pauseId": item["pauseId"], "outcome": "done"}
    assert staff.post(f"/help/v1/sessions/{waiting['sessionId']}/decisions", json=decision).status_code == 200
    assert call("continue")["step"] == "refund_settled"
    assert TestClient(app).get("/help/v1/sessions").status_code == 401


def test_the_page_has_the_times_of_the_issuers_keys():
    *_, section = (ROOT / PAGE).read_text("utf-8").partition("The issuer's keys are found")
    assert list(map(int, re.findall(r"(\d+) s\b", section))) == [issuer.REFRESH, issuer.COOLDOWN, issuer.OUTAGE]
