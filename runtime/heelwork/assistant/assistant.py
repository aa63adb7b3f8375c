"""Leads one message from its words to its answer."""

from collections.abc import Collection, Iterable

from heelwork.assistant import model as pointing
from heelwork.assistant import routing, speech
from heelwork.assistant.calls import call_for
from heelwork.assistant.conversations import Conversation
from heelwork.assistant.endpoint import TIMEOUT, Endpoint
from heelwork.assistant.languages import lexicon_for, lexicon_of
from heelwork.assistant.lexicon import Lexicon
from heelwork.assistant.message import Message
from heelwork.assistant.reading import Reading, read
from heelwork.assistant.slots import STARTED_BY_MESSAGE, Scene, asked_of
from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.flow.language import Language
from heelwork.flow.model import LOCALE
from heelwork.payloads import Reply
from heelwork.presentation.failures import as_call_error
from heelwork.presentation.inputs import Input
from heelwork.presentation.replies import reply_to
from heelwork.presentation.standing import Standing
from heelwork.service.identity import Identity
from heelwork.service.runtime import Host, Runtime

MAX_LENGTH = 2000
"""Characters in one message."""


class Assistant:
    """Reads a user's own messages, and words the answers. All that it remembers is in the runtime's store."""

    def __init__(
        self, runtime: Runtime, model: str | None = None, base_url: str | None = None, *, timeout: float = TIMEOUT
    ) -> None:
        """Raises ValueError if the model's endpoint has no address, or no key. It gets `timeout` seconds a message."""
        if base_url and not model:
            raise ValueError("--base-url needs --model")
        self._runtime = runtime
        self._endpoint = Endpoint(model, base_url, timeout) if model else None

    async def say(
        self,
        text: str,
        *,
        subject: str | None = None,
        conversation_id: str | None = None,
        session_id: str | None = None,
        pause_id: str | None = None,
        flows: Collection[str] | None = None,
        caller: str = "",
        host: Host = None,
    ) -> Reply:
        """`{text, sessionId?, reply?, conversationId?, understood?, remarks?}`. A failure is in `reply`.

        The message goes to `session_id`, or else to the newest open session. `flows` are the only ones it may reach.
        `pause_id` names what a screen showed: if the session has moved on since, the message is a conflict.
        """
        language = Language("en", {})
        try:
            offered = list(map(self._runtime.flow, self._runtime.flows if flows is None else flows))
            language = _usual_language(offered[0]) if offered else language
            if len(text) > MAX_LENGTH:
                refusal = language.say("A message can have at most {count} characters.", count=MAX_LENGTH)
                return {"text": refusal, "reply": CallError("too_large", refusal).reply()}
            who, ids = Identity(caller, subject, host), [flow.id for flow in offered]
            conversation = Conversation(self._runtime, who, conversation_id, ids)
            standing = await (conversation.standing(session_id) if session_id else conversation.newest_open())
            if standing and pause_id not in (None, standing.pause_id):
                raise CallError("conflict", "The session has moved on since that pause. Read it again.")
            startable = [flow for flow in offered if not flow.lacks(host or {})] or offered
            turn = _Turn(text, conversation, startable, self._endpoint)
            answer = await (turn.go_on(standing) if standing else turn.begin(language))
            return answer | ({"conversationId": conversation.id} if conversation.id else {})
        except Exception as error:
            return {"text": speech.failure(language), "reply": as_call_error(error).reply()}


class _Turn:
    def __init__(self, text: str, conversation: Conversation, flows: list[Flow], endpoint: Endpoint | None) -> None:
        self.text, self.conversation, self.flows, self.endpoint = text, conversation, flows, endpoint

    async def begin(self, usual: Language) -> Reply:
        """No session is open: the message starts the flow that it asks for."""
        message = routing.first_message(self.text, usual.locale.language, self.flows)
        wanted = routing.asked_for(message, self.flows)
        has_topic = any(word.is_topic for word in message.words)
        is_parting = not has_topic and message.has("thanks", "yes", "no", "stop", "person")
        if len(self.flows) == 1 and not is_parting:
            wanted = self.flows
        elif len(wanted) != 1 and self.endpoint and has_topic:
            # Without a session, nothing private has been asked.
            chosen, self.endpoint = await pointing.choose_flow(self.endpoint, message, wanted or self.flows), None
            wanted = [chosen] if chosen else wanted
        if len(wanted) == 1:
            return await self._start(wanted[0], message)
        language = self.flows[0].language(message.lexicon.code) if self.flows else usual
        return {"text": speech.menu(language, wanted or self.flows, is_choice=bool(wanted))}

    async def go_on(self, standing: Standing) -> Reply:
        lexicon = lexicon_for(self.text, standing.wording.language.locale.language)
        message, scene = self._meet(standing, asked_of(standing), lexicon)
        reading = read(message, scene)
        is_answer = (
            (reading.wish and call_for(reading, scene))
            or reading.agrees
            or any(each.is_clear for each in reading.found)
        )
        is_private = any(each.private for each in standing.inputs)
        if not is_answer and (other := routing.digression(message, self.flows, scene)):
            self.endpoint = None if is_private else self.endpoint
            return await self._start(other, message)
        if self.endpoint:
            reading.found += await pointing.point(self.endpoint, message, scene, reading)
        reply, standing = await self._send(reading, scene)
        if reply is None and reading.wish == "person":
            remarks = [standing.wording.language.say("I cannot put you through to a person here.")]
        else:
            remarks = [] if reply or reading.doubts else list(speech.misunderstanding(standing))
        return await self._answer(reading, reply, standing, remarks)

    async def _start(self, flow: Flow, message: Message) -> Reply:
        """Nothing has been asked or shown yet, so the first message gives only what it names, and agrees to nothing."""
        field, code = flow.fields.get(LOCALE), message.lexicon.code
        is_offered = field and field.writable and code in (field.values or flow.languages)
        updates = {LOCALE: code} if is_offered and code != _usual_language(flow).locale.language else {}
        start = {"action": "start", "context": STARTED_BY_MESSAGE, "stateUpdates": updates}
        started = await self.conversation.call(flow.id, start)
        if "sessionId" not in started:
            return {"text": speech.failure(flow.language(code)), "reply": started}
        standing = await self.conversation.standing(started["sessionId"])
        message, scene = self._meet(standing, [], message.lexicon)
        reading = Reading(read(message, scene).found if standing.inputs else [])
        reply, standing = await self._send(reading, scene) if reading else (None, standing)
        return await self._answer(reading, reply or started, standing, [])

    def _meet(self, standing: Standing, asked: list[Input], lexicon: Lexicon) -> tuple[Message, Scene]:
        own = standing.wording.language
        is_own = lexicon is lexicon_of(own.locale.language)
        language = own if is_own else standing.flow.language(lexicon.code)
        return Message(self.text, lexicon), Scene(standing, language, lexicon, asked)

    async def _send(self, reading: Reading, scene: Scene) -> tuple[Reply | None, Standing]:
        standing = scene.standing
        if (arguments := call_for(reading, scene)) is None:
            return None, standing
        reply = await self.conversation.call(standing.flow.id, arguments)
        return reply, await self.conversation.standing(standing.session_id)

    async def _answer(self, reading: Reading, reply: Reply | None, standing: Standing, remarks: list[str]) -> Reply:
        reply = reply or reply_to(standing)
        await self.conversation.note(standing)
        understood = speech.understood(reading, reply, standing)
        remarks = list(filter(None, (*remarks, *speech.doubts(reading, standing))))
        lines = [speech.receipt(understood, standing), *speech.report(reading, reply, standing), *remarks]
        if not reading.doubts or standing.kind != "questions" or reading.found:
            lines += speech.prompt(standing, reply)
        if standing.kind == "complete" and (earlier := await self.conversation.newest_open()):
            lines += speech.prompt(earlier, {})
        answer = {"text": _joined(lines), "sessionId": standing.session_id, "reply": reply}
        return answer | {"understood": understood, "remarks": remarks}


def _usual_language(flow: Flow) -> Language:
    field = flow.fields.get(LOCALE)
    return flow.language(field and field.rules.default)


def _joined(lines: Iterable[str]) -> str:
    return "\n".join(dict.fromkeys(filter(None, lines)))
