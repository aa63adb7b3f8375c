"""The person who decides, and who knows only the inbox."""

from typing import TYPE_CHECKING

from bench.simulate.record import Decision

if TYPE_CHECKING:
    from bench.simulate.world import World

ROLES = ["manager"]


async def decide(world: "World") -> None:
    record = world.record
    for item in (await world.workers.ask(lambda runtime: runtime.inbox(ROLES))).get("items", ()):
        outcome = "refused" if world.chance(0.05) else "done"
        record.meet("a decision")
        decision = Decision(record.note("manager ->", outcome, item["data"]), item["data"], outcome)
        record.decisions.append(decision)
        reply = await world.workers.ask(
            lambda runtime, item=item, outcome=outcome: runtime.decide(
                item["sessionId"], item["pauseId"], outcome, person="Ada", roles=ROLES
            )
        )
        decision.ended = record.note("manager <-", reply)
        decision.is_acknowledged = reply.get("code") in (None, "backend_failed")
