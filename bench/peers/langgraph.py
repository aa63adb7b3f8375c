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


def build_graph(insurer: quote.Insurer, first: str) -> StateGraph[Quote]:
    def ask(state: Quote) -> Command[str]:
        pet = state["pet"]
        if quote.open_questions(pet):
            pet = pet | quote.pick(interrupt(quote.ask(pet)), quote.DETAILS)
        return Command(update={"pet": pet}, goto=first if quote.open_questions(pet) else "look_up_breed")

    def look_up_breed(state: Quote) -> Quote:
        return {"breedId": insurer.look_up_breed(state["pet"])}

    def confirm(state: Quote) -> Command[str]:
        confirmed = interrupt(quote.summary(state["pet"])).get("confirmed", False)
        return Command(update={"confirmed": confirmed}, goto="create_draft" if confirmed else "confirm")

    def create_draft(state: Quote) -> Quote:
        return {"draft": insurer.create_draft(), "options": state.get("options", quote.OPTIONS)}

    def price(state: Quote) -> Quote:
        return {"offer": insurer.price(state["pet"], state["options"])}

    def adjust(state: Quote) -> Command[str]:
        updates = interrupt(quote.pricing(state["offer"], state["options"]))
        options, choice = state["options"] | quote.pick(updates, quote.OPTIONS), updates.get("pricingAction")
        return Command(update={"options": options, "pricingAction": choice}, goto=END if choice == "done" else "price")

    graph = StateGraph(Quote).add_node(first, ask)
    for node in (look_up_breed, confirm, create_draft, price, adjust):
        graph.add_node(node)
    graph.add_edge(START, first).add_edge("look_up_breed", "confirm")
    return graph.add_edge("create_draft", "price").add_edge("price", "adjust")


class LangGraph(BlockingPeer):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._saver = InMemorySaver()
        self._graph = build_graph(self.insurer, "ask").compile(self._saver)
        # "exit" saves once a turn; the default saves after every node.
        self._durability: Durability | None = None if setup.trial else "exit"

    def turn(self, action: str, session: str, updates: Json) -> Json:
        if action == "continue":
            given: Any = Command(resume=updates)
        else:
            # New input runs a thread from the top, over the state that it has.
            known = self._values(session)["pet"] if action == "reset" else {}
            given = {"pet": known | quote.pick(updates, quote.DETAILS)}
        result = self._graph.invoke(given, _thread(session), durability=self._durability)
        if "__interrupt__" in result:
            return dict(result["__interrupt__"][0].value)
        if result.get("pricingAction") == "done":
            return {"status": "complete"}
        return {"status": "error", "error": "the run ended early"}

    async def state(self, session: str) -> Json:
        return quote.flatten(self._values(session))

    async def rename_step(self) -> None:
        self._graph = build_graph(self.insurer, "collect").compile(self._saver)

    def _values(self, session: str) -> Json:
        return dict(self._graph.get_state(_thread(session)).values)


def _thread(session: str) -> Any:
    return {"configurable": {"thread_id": session}}
