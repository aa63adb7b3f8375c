"""Ten scripted users ask for a pet quote, once through the assistant and once through a model that calls the tool.

    python -m bench.small_model [--model NAME --base-url URL] [--side assistant|tool] [--show]

A user says their opening, and then always the sentence for the first question that the session has open. So neither
side is judged by its prose. The tool's side gets the help that a small model can use: the definition and an example in
its prompt, an answer that must fit the schema, only the last exchange to read, and no request to word the reply.
"""

import argparse
import asyncio
import json
import time
from collections import Counter

import httpx

from heelwork import Assistant, Runtime, load_flows, tool_definition
from heelwork.assistant.endpoint import Endpoint

FLOW = "pet_insurance_quote"
MAX_MESSAGES = 20
PATIENCE = 3
"""A user leaves rather than say one sentence more often than this."""
MAX_TOKENS = 320
TIMEOUT = 900

# What each user means, in the order of COLUMNS. The scripts are model-written.
COLUMNS = ("country", "animalType", "petName", "breed", "gender", "isNeutered", "birthDate", "municipality")
USERS = [
    ("SWE", "dog", "Bosse", "labrador", "male", False, "2021-04-03", "Uppsala"),
    ("SWE", "cat", "Misse", "siamese", "female", True, "2019-11-20", "Lund"),
    ("FRA", "dog", "Filou", "beagle", "male", True, "2020-06-15", "Lyon"),
    ("GER", "cat", "Minka", "maine coon", "female", False, "2022-01-09", "Bremen"),
    ("SWE", "dog", "Saga", "poodle", "female", True, "2018-08-30", "Kiruna"),
    ("FRA", "cat", "Pixel", "bengal", "male", True, "2023-03-14", "Nantes"),
    ("GER", "dog", "Bruno", "boxer", "male", False, "2017-12-01", "Kassel"),
    ("SWE", "cat", "Sixten", "ragdoll", "male", True, "2020-02-28", "Visby"),
    ("FRA", "dog", "Luna", "border collie", "female", False, "2022-09-05", "Dijon"),
    ("SWE", "dog", "Tage", "dachshund", "male", True, "2016-05-17", "Falun"),
]
COUNTRIES = {"SWE": "Sweden", "FRA": "France", "GER": "Germany"}
# Each user has one manner: short, full sentences, or careless.
SENTENCES = {
    "opening": ("Pet insurance, please", "I'd like to insure my {animalType} in {land}", "hi need a quote for my pet"),
    "country": ("{land}", "We live in {land}.", "im in {land}"),
    "animalType": ("A {animalType}", "It is a {animalType}.", "got a {animalType}"),
    "petName": ("{petName}", "The name is {petName}.", "everyone calls the little one {petName}"),
    "isMixedBreed": ("No", "No, not a mixed breed.", "nope, pedigree"),
    "isCurrentlyInsured": ("No", "Not insured at the moment.", "nah"),
    "insuranceType": ("Health", "Health insurance, please.", "just the health one"),
    "breed": ("{breed}", "It is a {breed}.", "pretty sure the papers say {breed}"),
    "gender": ("{gender}", "A {gender}.", "its a {child}"),
    "isNeutered": ("{neutered}", "{neutered}, that is how it is.", "{neutered} as far as i can tell"),
    "birthDate": ("{birthDate}", "Born on {born}.", "{born} i believe"),
    "indoorOutdoor": ("Indoors", "Always stays indoors.", "never leaves the flat"),
    "municipality": ("{municipality}", "We live in {municipality}.", "just outside {municipality} really"),
    "municipalityCode": ("28195", "The postcode is 28195.", "28195 i think"),
    "confirmed": ("Yes", "Yes, that is all correct.", "yep looks fine"),
    "pricingAction": ("OK", "That sounds good, thank you.", "sure go for it"),
}

# Without it, SmolLM2 invents a value for every field in its first call.
EXAMPLE = """An example, from another conversation:
User: Can I get a price?
{"action":"start"}
The tool's reply: {"status":"interrupt","question":"Is your pet a dog or a cat?","field":"animalType","sessionId":"k7"}
User: It's a cat
{"action":"continue","sessionId":"k7","stateUpdates":{"animalType":"cat"}}
The tool's reply: {"status":"interrupt","question":"Is Tom neutered?","field":"isNeutered","sessionId":"k7"}
User: he is
{"action":"continue","sessionId":"k7","stateUpdates":{"isNeutered":true}}"""


def facts(row):
    known = dict(zip(COLUMNS, row, strict=True)) | {"isMixedBreed": False, "isCurrentlyInsured": "no"}
    return known | {"insuranceType": "health", "indoorOutdoor": "indoor", "municipalityCode": "28195"}


def sentence(field, known, manner):
    born = time.strftime("%d %B %Y", time.strptime(known["birthDate"], "%Y-%m-%d")).lstrip("0")
    child, neutered = {"male": "boy", "female": "girl"}[known["gender"]], "Yes" if known["isNeutered"] else "No"
    template = SENTENCES.get(field, ("I don't know",) * 3)[manner]
    return template.format(**known, land=COUNTRIES[known["country"]], born=born, child=child, neutered=neutered)


def count_tokens(count, completion):
    usage = completion["usage"]
    cached = usage.get("prompt_tokens_details", {}).get("cached_tokens", 0)
    count.update({"requests": 1, "tokens": usage["total_tokens"], "uncached tokens": usage["total_tokens"] - cached})


def through_the_assistant(runtime, subject, count, model, base_url):
    class Counting(Endpoint):
        async def _post(self, body):
            status, answer = await super()._post(body)
            count_tokens(count, json.loads(answer))
            return status, answer

    assistant = Assistant(runtime)
    assistant._endpoint = model and Counting(model, base_url, TIMEOUT)

    async def say(text):
        return (await assistant.say(text, subject=subject))["text"]

    return say


def through_the_tool(runtime, subject, count, model, base_url):
    tool = tool_definition(runtime.flows[FLOW], "openai")["function"]
    task = "Call this tool with what the user has said, and nothing else. Answer with its arguments as JSON.\n"
    system, last = {"role": "system", "content": f"{task}{json.dumps(tool, separators=(',', ':'))}\n{EXAMPLE}"}, []
    form = {"type": "json_schema", "json_schema": {"name": FLOW, "schema": tool["parameters"]}}

    async def say(text):
        said = {"role": "user", "content": text}
        body = {"model": model, "messages": [system, *last, said], "response_format": form}
        async with httpx.AsyncClient(base_url=base_url, timeout=TIMEOUT) as client:
            response = await client.post("chat/completions", json=body | {"temperature": 0, "max_tokens": MAX_TOKENS})
        count_tokens(count, completion := response.raise_for_status().json())
        count["cut short"] += completion["choices"][0]["finish_reason"] == "length"
        arguments = completion["choices"][0]["message"]["content"]
        reply = await runtime.call(FLOW, arguments, subject=subject)
        told = {"role": "user", "content": f"The tool's reply: {json.dumps(reply)}"}
        last[:] = [said, {"role": "assistant", "content": arguments}, told]
        return f"{arguments}\n{json.dumps(reply)}"

    return say


async def newest(runtime, subject):
    sessions = (await runtime.sessions(subject=subject))["sessions"]
    return await runtime.session(sessions[0]["sessionId"], subject=subject) if sessions else {"state": {}, "reply": {}}


async def converse(runtime, subject, say, known, manner, show):
    """A value is wrong if a session held it after any message, and the user meant another. Nobody corrects one."""
    field, said, wrong, reply = "opening", Counter(), set(), {}
    while said.total() < MAX_MESSAGES and said[field] < PATIENCE and reply.get("status") != "complete":
        said[field] += 1
        answer = await say(text := sentence(field, known, manner))
        if show:
            print(f"> {text}\n{answer}", flush=True)
        session = await newest(runtime, subject)
        state, reply = session["state"], session["reply"]
        wrong |= {name for name in known.keys() & state.keys() if str(state[name]).lower() != str(known[name]).lower()}
        field = reply.get("questions", [reply])[0].get("field", "opening")
    is_quoted = reply.get("outcome") == "quoted"
    return Counter({"users": 1, "messages": said.total(), "quotes": +is_quoted, "wrong values": len(wrong)})


SIDES = {"assistant": through_the_assistant, "tool": through_the_tool}


async def main(model, base_url, side, show):
    for name in [side] if side else SIDES if model else ["assistant"]:
        count = Counter()
        async with Runtime(load_flows(FLOW)) as runtime:
            for number, row in enumerate(USERS):
                subject = f"user-{number}"
                say = SIDES[name](runtime, subject, count, model, base_url)
                count.update(await converse(runtime, subject, say, facts(row), number % 3, show))
                print(name, dict(count), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--side", choices=SIDES, help="play only this one")
    parser.add_argument("--show", action="store_true", help="print each message and its answer")
    asyncio.run(main(**vars(parser.parse_args())))
