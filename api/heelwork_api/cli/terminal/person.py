"""A person goes through a flow with no model: each view is drawn, and what they type becomes the next call."""

import re
from asyncio import Runner
from collections.abc import Collection, Iterator, Mapping

from heelwork.assistant.assistant import Assistant
from heelwork.errors import CallError
from heelwork.flow.compiled import Flow
from heelwork.flow.model import LOCALE
from heelwork.formats.view import View, view
from heelwork.payloads import Json, Reply
from heelwork.presentation.controls import Control
from heelwork.presentation.replies import reply_to
from heelwork.service.runtime import Runtime
from heelwork.stores.memory import MemoryStore
from heelwork_api.cli.terminal.console import Console
from heelwork_api.cli.terminal.entry import Entry, Menu, Sentence, WantsChange, WantsExit, is_sentence

Call = dict[str, Json]


class PersonChat:
    def __init__(
        self, runtime: Runtime, runner: Runner, flow: Flow, host: Mapping[str, Json] | None, console: Console
    ) -> None:
        self.runtime, self.runner, self.flow, self.host, self.console = runtime, runner, flow, host, console
        self.entry = Entry(console)
        self.view: View = {}

    def run(self, session_id: str | None, locale: str | None) -> None:
        """Raises CallError if there is no session to go on with."""
        if session_id:
            self._look(session_id, None)
        if locale or not session_id:
            self._send({"action": "reset" if session_id else "start", "stateUpdates": {LOCALE: locale}})
        try:
            while True:
                try:
                    self._turn()
                except WantsExit as wish:
                    self._send({"exit": str(wish)})
                except Sentence as sentence:
                    self._say(str(sentence))
        except EOFError:
            pass
        finally:
            if self.view["kind"] != "complete" and not isinstance(self.runtime.store, MemoryStore):
                self.console.write()
                self.console.note("To go on later, add: {option}", option=f"--session={self.view['sessionId']}")

    def _turn(self) -> None:
        self.console.write()
        try:
            match self.view["kind"]:
                case "questions" if self._items_in_question():
                    self._change()
                case "questions":
                    self._questions()
                case "summary":
                    self._summary()
                case "widget":
                    self._widget()
                case "complete":
                    self._complete()
                case _:
                    self._wait()
        except WantsChange:
            self._change()

    def _say(self, sentence: str) -> None:
        said = Assistant(self.runtime).say(sentence, session_id=self.view["sessionId"], host=self.host)
        answer = self.runner.run(said)
        self._look(self.view["sessionId"], answer["reply"] if "remarks" in answer else None)
        for remark in answer.get("remarks", [answer["text"]]):
            self.console.warn(remark)

    def _send(self, call: Call) -> None:
        current = {"action": "continue", "sessionId": self.view.get("sessionId"), "pauseId": self.view.get("pauseId")}
        reply = self.runner.run(self.runtime.call(self.flow.id, current | call, host=self.host))
        if "sessionId" not in reply:
            raise CallError(reply["code"], reply["error"])
        self._look(reply["sessionId"], reply)

    def _look(self, session_id: str, reply: Reply | None) -> None:
        console, standing = self.console, self.runner.run(self.runtime.standing(session_id, ""))
        is_first, reply = not self.view, reply or reply_to(standing)
        self.view, self.wording = view(standing, reply), standing.wording
        console.language = self.wording.language
        self.entry.exits = self.view["exits"]
        if is_first:
            console.write(self.view["title"], bold=True, underline=True)
            self.entry.help()
        self._report(reply)

    def _report(self, reply: Reply) -> None:
        """What the call refused or cleared, and why the flow went the way it did."""
        console = self.console
        for text in filter(None, (reply.get("error"), self.view["notice"])):
            console.warn(text)
        for refusal in self.view["refusals"]:
            console.warn(": ".join(filter(None, (refusal["label"], refusal["message"]))))
        if self.view["cleared"]:
            console.warn(console.say("Cleared by this change: {names}", names=", ".join(self.view["cleared"])))

    def _items_in_question(self) -> list[View]:
        """As rows, the fields of a list that breaks its rule. Only the person knows which of them is wrong."""
        of_items = (each for each in self.view["inputs"] if "of" in each)
        return [{"name": each["field"], "text": "", "input": each} for each in of_items]

    def _questions(self) -> None:
        answers = {}
        try:
            for each in self.view["inputs"]:
                answers[each["field"]] = self._answer(each)
        finally:
            # Also when the person breaks off, so that they lose nothing that they have typed.
            if answers:
                self._send(_answering(answers))

    def _answer(self, control: Control) -> Json:
        if control.get("options") != []:
            return self.entry.value(control, control["question"])
        self.console.warn(f"{control['question']} {self.wording.one_of([])}")
        if not control["optional"]:
            raise WantsChange
        return None

    def _summary(self) -> None:
        (answer,), console = self.view["inputs"], self.console
        yes_or_no = Menu([{"value": value, "label": self.wording.value(value)} for value in (True, False)])
        lines = self._draw_with_keys([])
        labels = "/".join(option["label"] for option in yes_or_no.options)
        console.write(f"{answer['question'] or console.say('Is this correct?')} ({labels})", bold=True)
        chosen = self._pick(lines, yes_or_no)
        if "input" in chosen:
            self._correct(chosen["input"])
        elif chosen["value"] or self.view["declinable"]:
            self._send(_answering({answer["field"]: chosen["value"]}))
        else:
            self._change()

    def _widget(self) -> None:
        answer = next(iter(self.view["inputs"]), None)
        if answer is None:
            self._pause("Press Enter to go on.")
            self._send({})
        elif answer["kind"] == "choice":
            self._choose_or_adjust(answer)
        else:
            self._draw()
            value = self.entry.value(answer | {"optional": False}, answer["question"] or answer["label"])
            self._send(_answering({answer["field"]: value}))

    def _choose_or_adjust(self, answer: Control) -> None:
        menu = self._draw_with_keys(answer["options"])
        self.console.write(answer["question"], bold=True)
        self.console.write("\n".join(menu.lines()[len(menu.options) - len(answer["options"]) :]))
        if "input" in (chosen := self._pick(menu)):
            self._correct(chosen["input"])
        else:
            self._send(_answering({answer["field"]: chosen["value"]}))

    def _draw_with_keys(self, options: list[Control]) -> Menu:
        """Gives the menu of the rows that can be changed, followed by these options."""
        rows = [row for row in self.view["rows"] if _is_changeable(row)]
        menu = Menu([*({"label": _label(row), "input": row["input"]} for row in rows), *options])
        self._draw({row["name"]: key for row, key in zip(rows, menu.keys, strict=False)})
        if rows:
            self.console.note("To change a line, type its key.")
        return menu

    def _pick(self, menu: Menu, by_name: Menu | None = None) -> Control:
        """`by_name` holds options that have no key, and that win over a row whose label begins alike."""
        while True:
            typed = self.entry.line()
            if chosen := menu.keyed(typed) or (by_name and by_name.named(typed)) or menu.named(typed):
                return chosen
            if is_sentence(typed):
                raise Sentence(typed)
            self.console.warn(self.console.say("Type one of the choices above."))

    def _pause(self, note: str) -> None:
        self._draw()
        self.console.note(note)
        self.entry.line()

    def _complete(self) -> None:
        self._draw()
        if not self.view["text"]:
            self.console.write(self.console.say("Finished: {outcome}", outcome=self.view["outcome"]))
        if any(self._changes()):
            self.console.note("Press Enter to finish, or type /change.")
            self.entry.line()
        raise EOFError

    def _wait(self) -> None:
        if self.view["kind"] == "waiting":
            self._pause("The answer comes through heelwork serve, on the same store. Press Enter to look for it.")
        else:
            self._pause("Press Enter to try again.")
        self._send({})

    def _draw(self, keys: Mapping[str, str] | None = None) -> None:
        """The view's text and rows. A row without a value is drawn only if it has a key to fill it by."""
        keys = keys or {}
        if self.view["text"]:
            self.console.write(self.view["text"], bold=True)
        rows = [row for row in self.view["rows"] if row["text"] or row["name"] in keys]
        width = max((len(_label(row)) for row in rows), default=0)
        for row in rows:
            text = f"\n{'':{width + 8}}".join(row.get("lines") or [row["text"] or "-"])
            self.console.write(f"{keys.get(row['name'], ''):>4}  {_label(row):{width}}  {text}")

    def _change(self) -> None:
        menu = Menu(list(self._changes()))
        heading = "What would you like to change?" if menu.options else "There is nothing to change."
        self.console.write(self.console.say(heading), bold=True)
        for line, option in zip(menu.lines(), menu.options, strict=True):
            self.console.write(f"{line}: {option['text']}" if option.get("text") else line)
        self.console.note("An empty line goes back.")
        try:
            if (chosen := self.entry.choose(menu)) and "input" in chosen:
                self._correct(chosen["input"])
            elif chosen:
                self._send({"action": "reset", **chosen["call"]})
        except WantsChange:
            pass

    def _changes(self) -> Iterator[Control]:
        """All that the person can change now, as options."""
        shown = (*self._items_in_question(), *self.view["answers"], *self.view["rows"])
        rows = {row["name"]: row for row in shown if _is_changeable(row)}
        inputs = {row["input"]["field"]: row for row in rows.values()}
        for row in inputs.values():
            yield {"label": row["input"]["label"], "text": row["text"], "input": row["input"]}
        yield from self._list_changes(inputs)
        if len(self.view["languages"]) > 1 and LOCALE not in inputs:
            label = self.console.say("Language")
            control = {"field": LOCALE, "question": label, "kind": "choice", "options": self.view["languages"]}
            yield {"label": label, "input": control}

    def _list_changes(self, paths: Collection[str]) -> Iterator[Control]:
        for field in self.flow.lists:
            any_item = re.escape(f"{field.path}.0.").replace(r"\.0\.", r"\.([0-9]+)\.")
            for item, *places in dict.fromkeys(
                (it[0], *it.groups()) for path in paths if (it := re.match(any_item, path))
            ):
                name = f"{self.wording.label(field.name, field)} ({'.'.join(str(int(each) + 1) for each in places)})"
                call = {"forget": [item.removesuffix(".")]}
                yield {"label": self.console.say("Remove: {name}", name=name), "call": call}
        for each in self.view["additions"]:
            call = _answering({each["field"]: True})
            yield {"label": self.console.say("Add: {name}", name=each["label"]), "call": call}

    def _correct(self, control: Control) -> None:
        value = self.entry.value(control, control["question"], insist=False)
        if value is not None or control.get("optional"):
            # An object's parts would merge with the old ones, and the person has just given them all.
            forget = [control["field"]] if isinstance(value, dict) else []
            self._send({"action": "reset", "forget": forget, **_answering({control["field"]: value})})


def _answering(answers: Mapping[str, Json]) -> Call:
    return {"stateUpdates": answers, "skip": [path for path, value in answers.items() if value is None]}


def _is_changeable(row: View) -> bool:
    """A choice that has only its present value leaves nothing to change."""
    control = row.get("input")
    return bool(
        control
        and (control["optional"] or [each["value"] for each in control.get("options", ())] != [control["value"]])
    )


def _label(row: View) -> str:
    return f"{row['label']} ({row['item']['number']})" if "item" in row else str(row["label"])
