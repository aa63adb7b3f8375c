"""The quote on Apache Burr. It has no telemetry, and no tracker is attached."""

import logging
from functools import cache
from typing import Any

from burr.core import Application, ApplicationBuilder, State, action, default, when
from burr.core.graph import Graph, GraphBuilder
from burr.core.persistence import InMemoryPersister
from burr.integrations.persisters.b_redis import RedisBasePersister
from redis import Redis

from bench.contender import MEMORY, Setup
from bench.dialogue import Json
from bench.peers import quote
from bench.peers.blocking import BlockingPeer

# The trials report failures themselves.
logging.getLogger("burr").setLevel(logging.CRITICAL)

PARTITION = "quotes"


@action(reads=["pet"], writes=["pet", "answered"])
def ask(state: State, updates: Json) -> State:
    pet = state["pet"] | quote.pick(updates, quote.DETAILS)
    return state.update(pet=pet, answered=not quote.open_questions(pet))


@action(reads=["pet"], writes=["breedId"])
def look_up_breed(state: State, insurer: quote.Insurer) -> State:
    return state.update(breedId=insurer.look_up_breed(state["pet"]))


@action(reads=[], writes=["confirmed"])
def confirm(state: State, updates: Json) -> State:
    return state.update(confirmed=updates.get("confirmed", False))


@action(reads=[], writes=["draft"])
def create_draft(state: State, insurer: quote.Insurer) -> State:
    return state.update(draft=insurer.create_draft())


@action(reads=["pet", "options"], writes=["offer"])
def price(state: State, insurer: quote.Insurer) -> State:
    return state.update(offer=insurer.price(state["pet"], state["options"]))


@action(reads=["options"], writes=["options", "pricingAction"])
def adjust(state: State, updates: Json) -> State:
    options = state["options"] | quote.pick(updates, quote.OPTIONS)
    return state.update(options=options, pricingAction=updates.get("pricingAction"))


@action(reads=[], writes=[])
def finish(state: State) -> State:
    return state


def build_graph(insurer: quote.Insurer, first: str) -> Graph:
    return (
        GraphBuilder()
        .with_actions(
            **{first: ask},
            look_up_breed=look_up_breed.bind(insurer=insurer),
            confirm=confirm,
            create_draft=create_draft.bind(insurer=insurer),
            price=price.bind(insurer=insurer),
            adjust=adjust,
            finish=finish,
        )
        .with_transitions(
            (first, "look_up_breed", when(answered=True)),
            (first, first, default),
            ("look_up_breed", "confirm"),
            ("confirm", "create_draft", when(confirmed=True)),
            ("confirm", "confirm", default),
            ("create_draft", "price"),
            ("price", "adjust"),
            ("adjust", "finish", when(pricingAction="done")),
            ("adjust", "price", default),
        )
        .build()
    )


class Burr(BlockingPeer):
    """Loads the application from the store on every turn, as a server with several workers must."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        in_memory = setup.store == MEMORY
        self._persister = InMemoryPersister() if in_memory else RedisBasePersister(Redis.from_url(setup.store))
        self.deploy("ask")

    def deploy(self, first: str) -> None:
        self._first = first
        self._graph = build_graph(self.insurer, first)

    def application(self, session: str) -> Application[Any]:
        return (
            ApplicationBuilder()
            .with_graph(self._graph)
            .with_identifiers(app_id=session, partition_key=PARTITION)
            .initialize_from(
                self._persister,
                resume_at_next_action=True,
                default_state={"pet": {}, "options": quote.OPTIONS},
                default_entrypoint=self._first,
            )
            .with_state_persister(self._persister)
            .build()
        )

    def turn(self, action: str, session: str, updates: Json) -> Json:
        application = self.application(session)
        if action == "reset":
            application.reset_to_entrypoint()
        pauses = [self._first, "confirm", "adjust"]
        step, _, state = application.run(halt_before=pauses, halt_after=["finish"], inputs={"updates": updates})
        match step and step.name:
            case self._first:
                return quote.ask(state["pet"])
            case "confirm":
                return quote.summary(state["pet"])
            case "adjust":
                return quote.pricing(state["offer"], state["options"])
            case "finish":
                return {"status": "complete"}
            case _:
                return {"status": "error", "error": "no next action"}

    async def state(self, session: str) -> Json:
        return quote.flatten(self._persister.load(PARTITION, session)["state"].get_all())

    async def rename_step(self) -> None:
        self.deploy("collect")


class CachedBurr(Burr):
    """Keeps each session's application in the process, so that a turn only writes to the store."""

    def deploy(self, first: str) -> None:
        super().deploy(first)
        self._cached = cache(super().application)

    def application(self, session: str) -> Application[Any]:
        return self._cached(session)
