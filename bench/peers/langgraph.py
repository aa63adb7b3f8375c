"""The quote on LangGraph."""

from typing import Any, TypedDict

import langsmith
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Durability, interrupt

from bench.contender import Setup
from bench.dialogue import Json
from bench.peers import quote
from bench.peers.blocking import BlockingPeer

# Whatever the environment says, no trace leaves the machine.
langsmith.configure(enabled=False)


class Quote(TypedDict, total=False):
    pet: Json
    breedId: str
    confirmed: bool
    draft: Json
    options: Json
    offer: Json
    pricingAction: str


def build_graph(insurer: quote.Insurer, draft_step: str) -> StateGraph[Quote]:
    def ask(state: Quote) -> Command[str]:
        pet = state["pet"]
        if quote.open_questions(pet):
            pet = quote.with_answers(pet, interrupt(quote.ask(pet)))
        return Command(update={"pet": pet}, goto="ask" if quote.open_questions(pet) else "look_up_breed")

    def look_up_breed(state: Quote) -> Quote:
        return {"breedId": insurer.look_up_breed(state["pet"])}

    def confirm(state: Quote) -> Command[str]:
        confirmed = interrupt(quote.summary(state["pet"])).get("confirmed", False)
        return Command(update={"confirmed": confirmed}, goto=draft_step if confirmed else "confirm")

    def create_draft(state: Quote) -> Quote:
        return {"draft": insurer.create_draft(state["pet"]), "options": state.get("options", quote.OPTIONS)}

    def price(state: Quote) -> Command[str]:
        if offer := insurer.price(state["pet"], state["options"]):
            return Command(update={"offer": offer}, goto="adjust")
        return Command(update={"pet": quote.without(state["pet"], "birthDate")}, goto="ask")

    def adjust(state: Quote) -> Command[str]:
        updates = interrupt(quote.pricing(state["offer"], state["options"]))
        options, choice = state["options"] | quote.pick(updates, quote.OPTIONS), updates.get("pricingAction")
        return Command(update={"options": options, "pricingAction": choice}, goto=END if choice == "done" else "price")

    graph = StateGraph(Quote).add_node(draft_step, create_draft)
    for node in (ask, look_up_breed, confirm, price, adjust):
        graph.add_node(node)
    graph.add_edge(START, "ask").add_edge("look_up_breed", "confirm")
    return graph.add_edge(draft_step, "price")


class LangGraph(BlockingPeer):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._saver = InMemorySaver()
        self._graph = build_graph(self.insurer, "create_draft").compile(self._saver)
        # "exit" saves once a turn; the default saves after every node.
        self._durability: Durability | None = None if setup.trial else "exit"

    def turn(self, action: str, session: str, updates: Json) -> Json:
        if action == "continue":
            given: Any = Command(resume=updates)
        else:
            # New input runs a thread from the top, over the state that it has.
            known = self._values(session)["pet"] if action == "reset" else {}
            given = {"pet": quote.with_answers(known, updates)}
        result = self._graph.invoke(given, _thread(session), durability=self._durability)
        if "__interrupt__" in result:
            return dict(result["__interrupt__"][0].value)
        if result.get("pricingAction") == "done":
            return {"status": "complete"}
        return {"status": "error", "error": "the run ended early"}

    async def state(self, session: str) -> Json:
        return quote.flatten(self._values(session))

    async def rename_draft_step(self) -> None:
        self._graph = build_graph(self.insurer, "make_draft").compile(self._saver)

    def _values(self, session: str) -> Json:
        return dict(self._graph.get_state(_thread(session)).values)


def _thread(session: str) -> Any:
    return {"configurable": {"thread_id": session}}
