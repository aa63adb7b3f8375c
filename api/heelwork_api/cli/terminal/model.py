"""A tool-calling loop on any endpoint that speaks OpenAI's Chat Completions."""

import sys
from asyncio import Runner
from collections import Counter
from collections.abc import Mapping
from typing import Any

import openai

from heelwork.assistant.endpoint import is_openai, key_for
from heelwork.flow.compiled import Flow
from heelwork.formats.tools import tool_definition
from heelwork.payloads import Json, Reply, encode, unpacked
from heelwork.service.runtime import Runtime
from heelwork_api.cli.terminal.console import Console, printable

MAX_ROUNDS = 10
"""Model calls for one line of the user's. A model that is stuck in a loop costs money."""

_INSTRUCTIONS = (
    "You help the user through a procedure, by calling the tool and following the nextStep of each reply. "
    "Pass on only what the user has said, and speak their language."
)


class ModelChat:
    def __init__(
        self, runtime: Runtime, runner: Runner, flow: Flow, host: Mapping[str, Json] | None, console: Console
    ) -> None:
        self.runtime, self.runner, self.flow, self.host, self.console = runtime, runner, flow, host, console
        self.tools: list[Any] = [tool_definition(flow, "openai")]
        self.messages: list[Any] = [{"role": "system", "content": _INSTRUCTIONS}]
        self.used: Counter[str] = Counter()
        self.pause_id: str | None = None

    def run(self, model: str, base_url: str | None) -> None:
        client = _client(base_url)
        self.console.write(self.flow.spec.title or self.flow.id, bold=True, underline=True)
        self.console.write(f"You are talking to {model}. /quit leaves.", dim=True)
        try:
            with client:
                while (line := self.console.read()).lower() != "/quit":
                    if line:
                        self._turn(client, model, line)
        except EOFError:
            pass
        except openai.AuthenticationError as error:
            variable = "OPENAI_API_KEY" if is_openai(base_url) else "HEELWORK_MODEL_KEY"
            sys.exit(printable(f"the model's endpoint failed: {str(error)[:500]}") + f"\nPut its key in {variable}.")
        except openai.OpenAIError as error:
            sys.exit(printable(f"the model's endpoint failed: {str(error)[:500]}"))
        finally:
            self.console.write(self._totals(), dim=True)

    def _turn(self, client: openai.OpenAI, model: str, line: str) -> None:
        self.messages.append({"role": "user", "content": line})
        for _ in range(MAX_ROUNDS):
            text, calls = self._complete(client, model)
            if text:
                self.console.write(text)
            if not calls:
                return
            seen = self.pause_id if len(calls) > 1 else None
            for id, name, arguments in calls:
                reply = self._call(name, arguments, seen)
                self.messages.append({"role": "tool", "tool_call_id": id, "content": encode(reply).decode()})
        self.console.warn(f"The model has made {MAX_ROUNDS} rounds of calls without asking you. It is your turn.")

    def _complete(self, client: openai.OpenAI, model: str) -> tuple[str, list[tuple[str, str, Json]]]:
        """The model's next words, and the id, name and arguments of each of its calls."""
        try:
            completion: Any = client.chat.completions.create(model=model, messages=self.messages, tools=self.tools)
            message = completion.choices[0].message
            text, calls = str(message.content or message.refusal or ""), message.tool_calls or []
            parts = [(call.id, call.function.name, call.function.arguments) for call in calls]
        except (AttributeError, LookupError, TypeError, ValueError):
            # The SDK does not check what it is sent.
            raise openai.OpenAIError("its answer is no chat completion; does the address end in /v1?") from None
        # Calls go back whole, as they came: some endpoints add a signature.
        self.messages.append({"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {}))
        self.used["model calls"] += 1
        if usage := completion.usage:
            self.used.update({"input": usage.prompt_tokens or 0, "output": usage.completion_tokens or 0})
        return text, parts

    def _call(self, name: str, sent: Json, seen: str | None) -> Reply:
        """`seen` binds parallel calls to the pause that the model knew, so that none answers what another raised."""
        self.console.write(f"  → {name} {sent}", fg="cyan")
        arguments = unpacked(sent)
        if seen and isinstance(arguments, dict) and not arguments.get("pauseId"):
            arguments = arguments | {"pauseId": seen}
        reply = self.runner.run(self.runtime.call(name, arguments, host=self.host))
        self.console.write(f"  ← {_outline(reply)}", fg="cyan")
        self.used["tool calls"] += 1
        self.pause_id = reply.get("pauseId", self.pause_id)
        return reply

    def _totals(self) -> str:
        used = self.used
        tokens = f"{used['input']} in, {used['output']} out" if "input" in used else "not reported"
        return f"Model calls: {used['model calls']}. Tool calls: {used['tool calls']}. Tokens: {tokens}."


def _client(base_url: str | None) -> openai.OpenAI:
    try:
        key = key_for(base_url)
    except ValueError as error:
        sys.exit(str(error))
    # A local server needs no key, but without one the SDK would read OPENAI_API_KEY.
    client = openai.OpenAI(base_url=base_url, api_key=key or "none")
    if not is_openai(base_url):
        client.organization = client.project = None
    return client


def _outline(reply: Reply) -> str:
    about = [each["field"] for each in reply.get("questions", [reply]) if "field" in each]
    parts = {
        reply["status"]: about or [reply.get(key) for key in ("outcome", "error", "step", "tool") if key in reply],
        "rejected": [f"{each['field']} ({each['code']})" for each in reply.get("rejected", ())],
        "cleared": reply.get("cleared"),
    }
    return "; ".join(f"{name}: {', '.join(items)}" for name, items in parts.items() if items)
