import json

import pytest
from mcp import Client, StdioServerParameters

from docs import blocks
from models.endpoint import SESSION
from models.samples import DOG, PET
from scenario import asked, shown
from servers import COMMAND

PAGE = "docs/models.md"


@pytest.mark.parametrize("recipe", blocks(PAGE, "python"), ids=["openai", "anthropic", "pydantic-ai"])
def test_a_recipe_carries_a_conversation_to_a_price(recipe, endpoint, served, monkeypatch, capsys):
    endpoint.script = [
        [(PET, {"action": "start", "stateUpdates": DOG})],
        "Is that right?",
        [(PET, {"action": "continue", "sessionId": SESSION, "stateUpdates": {"confirmed": True}})],
        "Here is your price.",
    ]
    lines = iter(["Insure my beagle", "Yes", ""])
    monkeypatch.setenv("MODEL", "scripted")
    exec(recipe.replace("http://localhost:8000", served.url), {"input": lambda _: next(lines)})
    assert list(map(shown, endpoint.tool_results())) == ["confirmed", "pricingAction"]
    assert "Only when animalType is cat" in json.dumps(endpoint.requests[0]["tools"])
    assert capsys.readouterr().out.endswith("Is that right?\nHere is your price.\n")


async def test_the_desktop_hosts_configuration_starts_a_server(tmp_path):
    (text,) = blocks(PAGE, "json")
    config = json.loads(text.replace("/path/to/heelwork", COMMAND).replace("/path/to", str(tmp_path)))
    async with Client(StdioServerParameters(**config["mcpServers"]["heelwork"], cwd="/")) as client:
        assert asked((await client.call_tool(PET, {"action": "start"})).structured_content) == ["country"]
    assert (tmp_path / "sessions.db").exists()
