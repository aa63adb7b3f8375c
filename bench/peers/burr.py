"""The quote on Apache Burr. It has no telemetry, and no tracker is attached."""

import logging
from functools import cache
from threading import Lock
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
    pet = quote.with_answers(state["pet"], updates)
    return state.update(pet=pet, answered=not quote.open_questions(pet))


@action(reads=["pet"], writes=["breedId"])
def look_up_breed(state: State, insurer: quote.Insurer) -> State:
    return state.update(breedId=insurer.look_up_breed(state["pet"]))


@action(reads=[], writes=["confirmed"])
def confirm(state: State, updates: Json) -> State:
    return state.update(confirmed=updates.get("confirmed", False))


@action(reads=["pet"], writes=["draft"])
def create_draft(state: State, insurer: quote.Insurer) -> State:
    return state.update(draft=insurer.create_draft(state["pet"]))


@action(reads=["pet", "options"], writes=["offer"])
def price(state: State, insurer: quote.Insurer) -> State:
    return state.update(offer=insurer.price(state["pet"], state["options"]))


@action(reads=["pet"], writes=["pet"])
def forget_age(state: State) -> State:
    return state.update(pet=quote.without(state["pet"], "birthDate"))


@action(reads=["options"], writes=["options", "pricingAction"])
def adjust(state: State, updates: Json) -> State:
    options = state["options"] | quote.pick(updates, quote.OPTIONS)
    return state.update(options=options, pricingAction=updates.get("pricingAction"))


@action(reads=[], writes=[])
def finish(state: State) -> State:
    return state


def build_graph(insurer: quote.Insurer, draft_step: str) -> Graph:
    return (
        GraphBuilder()
        .with_actions(
            ask=ask,
            look_up_breed=look_up_breed.bind(insurer=insurer),
            confirm=confirm,
            **{draft_step: create_draft.bind(insurer=insurer)},
            price=price.bind(insurer=insurer),
            forget_age=forget_age,
            adjust=adjust,
            finish=finish,
        )
        .with_transitions(
            ("ask", "look_up_breed", when(answered=True)),
            ("ask", "ask", default),
            ("look_up_breed", "confirm"),
            ("confirm", draft_step, when(confirmed=True)),
            ("confirm", "confirm", default),
            (draft_step, "price"),
            ("price", "forget_age", when(offer=None)),
            ("forget_age", "ask"),
            ("price", "adjust", default),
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
        self.deploy("create_draft")

    def deploy(self, draft_step: str) -> None:
        self._graph = build_graph(self.insurer, draft_step)

    def application(self, session: str) -> Application[Any]:
        return (
            ApplicationBuilder()
            .with_graph(self._graph)
            .with_identifiers(app_id=session, partition_key=PARTITION)
            .initialize_from(
                self._persister,
                resume_at_next_action=True,
                default_state={"pet": {}, "options": quote.OPTIONS},
                default_entrypoint="ask",
            )
            .with_state_persister(self._persister)
            .build()
        )

    def turn(self, action: str, session: str, updates: Json) -> Json:
        application = self.application(session)
        if action == "reset":
            application.reset_to_entrypoint()
        pauses = ["ask", "confirm", "adjust"]
        step, _, state = application.run(halt_before=pauses, halt_after=["finish"], inputs={"updates": updates})
        match step and step.name:
            case "ask":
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

    async def rename_draft_step(self) -> None:
        self.deploy("make_draft")


class CachedBurr(Burr):
    """Keeps each session's application in the process, so that a turn only writes to the store."""

    def deploy(self, draft_step: str) -> None:
        super().deploy(draft_step)
        self._cached = cache(super().application)
        self._locks: dict[str, Lock] = {}

    def turn(self, action: str, session: str, updates: Json) -> Json:
        # An application holds one run's state, so threads take turns at it.
        with self._locks.setdefault(session, Lock()):
            return super().turn(action, session, updates)

    def application(self, session: str) -> Application[Any]:
        return self._cached(session)
