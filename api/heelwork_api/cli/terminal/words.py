"""A person writes in their own words, and the assistant reads them."""

from asyncio import Runner
from collections.abc import Mapping

from heelwork.assistant.assistant import Assistant
from heelwork.payloads import Json
from heelwork.service.runtime import Runtime
from heelwork_api.cli.terminal.console import Console


def converse(
    assistant: Assistant, runtime: Runtime, runner: Runner, host: Mapping[str, Json] | None, session_id: str | None
) -> None:
    """Until /quit, or the end of the input. Raises CallError if there is no such session to go on with."""
    console, conversation_id = Console(), None

    def asks_privately(session_id: str | None) -> bool:
        return bool(session_id and any(each.private for each in runner.run(runtime.standing(session_id, "")).inputs))

    is_secret = asks_privately(session_id)
    console.write("Write what you want, in your own words. /quit leaves.", dim=True)
    try:
        while (line := console.read(is_secret)).lower() != "/quit":
            if line:
                said = assistant.say(line, conversation_id=conversation_id, session_id=session_id, host=host)
                answer = runner.run(said)
                console.write(answer["text"])
                conversation_id, session_id = answer.get("conversationId", conversation_id), None
                is_secret = asks_privately(answer.get("sessionId"))
    except EOFError:
        pass
