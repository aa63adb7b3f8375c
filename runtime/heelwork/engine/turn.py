"""One call to one session, from its arguments to its reply.

    turn = Turn(flow, session, now)
    turn.take(call)
    while isinstance(due := turn.advance(), Effect):
        turn.claim(due, now)             # store turn.session before a side effect
        turn.record(due, outcome, now)
    # `due` is the reply: store turn.session, then send it

Invariants:
- A change stays pending until the walk pauses. Whoever refuses it, taking it out restores everything.
- No effect is asked for while any of the call's values is flawed.
- A run keeps its idempotency key until it has finished or its inputs change.
"""

from copy import copy
from datetime import date

from msgspec.structs import asdict, replace

from heelwork.actions import Context
from heelwork.engine import facts, replies
from heelwork.engine.call import Call, Limits
from heelwork.engine.effects import LEASE_MARGIN, Done, Effect, Failed, Outcome, Refused, UnfitResult, read_results
from heelwork.engine.errors import CallError
from heelwork.engine.intake import REFUSALS, Intake
from heelwork.engine.losses import Losses
from heelwork.engine.renames import Removal, adopt
from heelwork.engine.replies import Reply
from heelwork.engine.session import NOTHING, LastCall, Pause, Pending, Rejection, Run, Session, token
from heelwork.engine.walk import Walk, walk
from heelwork.flow.model import Action, Edge, End, Flow, Person, Step, Wait, Widget

_REFUSALS_KEPT = 5


class Turn:
    def __init__(self, flow: Flow, session: Session, now: float, before: Walk | None = None) -> None:
        """`before` saves a walk: it is the `walk` of the turn that left the session as it is."""
        self.flow, self.now = flow, now
        self.session = adopt(flow, session)
        self.before = self.walk = before or facts.standing(flow, self.session)
        self.before.session = self.session
        self.walks: list[Walk] = []
        self.rejected: list[Rejection] = []
        self.failure: CallError | None = None
        self.trusts_arrival = False
        """The call answers a widget without a pauseId, so the pause in force when it arrived decides."""
        self._losses = Losses(self.before.state)
        self._call: Call | None = None
        self._digest = ""
        self._is_repeat = False
        self._completed = self.session if self.session.ending else None
        self._jumps: dict[str, str] = {}
        """The edges that made this turn forget something, with what each said."""
        self._removals: list[Removal] = []

    @property
    def cleared(self) -> dict[str, str]:
        """Why each path lost its value."""
        return self._losses.reasons

    def fork(self) -> "Turn":
        """A copy that can go another way from here."""
        turn = copy(self)
        turn.walks, turn.rejected, turn._removals = self.walks.copy(), self.rejected.copy(), self._removals.copy()
        turn._jumps, turn._losses = self._jumps.copy(), copy(self._losses)
        turn._losses.reasons = self.cleared.copy()
        return turn

    def take(self, call: Call, pause_id: str | None = None, limits: Limits = Limits(), *, again: bool = False) -> None:  # noqa: B008
        """`pause_id` is the pause in force when the call arrived. `again` says that it has been applied before."""
        last, self._digest = self.session.last, call.digest() if call.has_updates else ""
        if last and last.digest == self._digest:
            self._call, self._is_repeat = call, True
            self.rejected, self._losses.reasons = list(last.rejected), dict.fromkeys(last.cleared, "")
        elif again:
            self.rejected = [
                each for told in self.session.refusals if told.digest == self._digest for each in told.rejected
            ]
        else:
            seen = call.pause_id or (self.session.pause_id if pause_id is None else pause_id)
            intake = Intake(self.flow, self.before, call, seen, limits)
            self._call, self.trusts_arrival = call, intake.answers_widget and not call.pause_id
            self._apply(intake)
            for rejection in intake.rejected:
                self._reject(rejection)

    def _apply(self, intake: Intake) -> None:
        answers, forgotten, was = intake.answers, tuple(intake.forgotten), self.session.pending
        shortened = intake.lists and [items for items in intake.lists.values() if items.removed]
        if not (answers or forgotten or intake.consents or shortened):
            return
        if was is not NOTHING and (forgotten or shortened or any(map(self._losses.held, answers))):
            # What an earlier, failed call left pending is the old value that this one corrects.
            self.session, was = facts.committed(self.session, self.before), NOTHING
        pending = Pending(was.answers | answers, was.forgotten + forgotten, was.consents | intake.consents, was.journal)
        self.session = replace(self.session, pending=pending, ending=None)
        for items in shortened or ():
            self._removals.append(removal := Removal(items.field, items.removed, self.session))
            self.session = removal.made()
            self._losses.remove(removal.closing)

    def advance(self) -> Effect | Reply:
        """Walks on until there is an effect to run, or a reply."""
        while not self.failure:
            if self._completed and not self._reopens():
                self.session = replace(self._completed, tally=self.session.tally, replays=self.session.replays)
                self.walk = self.before
                break
            walked = self.walk = walk(self.flow, self.session, self.now, self.walk)
            self.walks.append(walked)
            step = walked.step
            if walked.state.flaws and self._refuse_flawed(walked):
                continue
            if self._completed and self._call and self._call.action == "continue":
                raise CallError("completed", "This session is complete. To change an answer, use action reset.")
            if walked.fault or step is None:
                self._fail("flow_failed", walked.fault)
            elif walked.edge:
                self._jump(walked, step, walked.edge)
            elif isinstance(step, Action):
                return self._effect(walked, step)
            elif not (isinstance(step, Wait) and self._times_out(walked, step)):
                self._commit(walked)
                self._pause(walked, step)
                break
        return self._reply()

    def _reopens(self) -> bool:
        pending = self.session.pending
        return bool(pending.answers or pending.forgotten or pending.consents or self._removals)

    def _refuse_flawed(self, walked: Walk) -> bool:
        state, pending = walked.state, self.session.pending
        given = {
            *pending.answers,
            *(path for consent in pending.consents.values() if consent for path in consent.values),
        }
        flawed = [path for path in state.flaws if path in given]
        for path in flawed:
            self.session = facts.without_change(self.session, walked.flow, path)
            self._reject(Rejection(path, state.flaws[path].code, state.wording.language.say(state.flaws[path].message)))
        return bool(flawed)

    def _reject(self, rejection: Rejection, passed: Walk | None = None) -> None:
        """`passed` is the walk whose consents stand in spite of it."""
        self.rejected.append(rejection)
        flow, path = self.walk.flow, rejection.field
        if rejection.code not in ("invalid", "read_only"):
            return
        if rejection.code == "invalid" and path in flow.fields and flow.fields[path].spec.attempts:
            self.session = replace(self.session, tally=self.session.tally | {path: self.session.tally.get(path, 0) + 1})
        # "Yes, but change this" is no yes to the old value, even if the change is refused.
        paths = {path, *flow.groups.get(path, ())}
        for id, consent in self.session.pending.consents.items():
            step = flow.step.get(id)
            if consent and step and id not in (passed or self.before).consents and paths & flow.behind(step.uses.reads):
                voided = replace(consent, shown="")
                self.session = facts.changed(self.session, consents=self.session.pending.consents | {id: voided})

    def _commit(self, walked: Walk) -> None:
        state = walked.state
        for id, consent in self.session.pending.consents.items():
            step = walked.flow.step.get(id)
            if not (consent and isinstance(step, Widget)) or step.index < walked.start:
                continue
            counted = id in walked.used_up or any(each.consents.get(id) is consent for each in self.walks)
            if not counted and walked.settles(step, consent):
                message = state.wording.language.say(REFUSALS["stale"])
                self.rejected += [Rejection(field.path, "stale", message) for field in step.sets[:1]]
        for path, flaw in state.flaws.items():
            if path in self._losses.answered:
                self.cleared[path] = flaw.code
        self.session = facts.committed(self.session, walked)
        state.answers, self._completed = self.session.answers, None
        self._removals.clear()

    def _jump(self, walked: Walk, step: Step, edge: Edge) -> None:
        if edge.id in self._jumps:
            self._fail("flow_failed", f"The flow loops at step '{step.id}' without pausing.")
            return
        self._jumps[edge.id] = walked.state.wording.say(edge.text) if edge.text else ""
        self._commit(walked)
        self.session = facts.after_edge(self.session, walked, step, edge)

    def _notice(self, walked: Walk) -> str:
        """What the edges say that this turn was the first to take."""
        if not self.flow.has_notices:
            return ""
        known, say = {edge.id for edge in self.before.edges()}, walked.state.wording.say
        said = {edge.id: say(edge.text) for edge in walked.edges() if edge.text and edge.id not in known}
        return " ".join(filter(None, (said | self._jumps).values()))

    def _times_out(self, walked: Walk, step: Wait) -> bool:
        pause = self.session.pause
        if not (pause and walked.is_shown()) or self.now < pause.since + step.timeout:
            return False
        if walked.edge_from(step, "timeout"):
            self.session = replace(
                self.session, events=self.session.events | {step.id: Run(walked.digest, edge="timeout")}
            )
        else:
            self.failure = CallError(
                "backend_failed", f"The event '{step.event}' has not come in time. It may still come."
            )
        return True

    def _pause(self, walked: Walk, step: Step) -> None:
        session, notice = self.session, self._notice(walked)
        if isinstance(step, End):
            self.session = facts.ended(
                session, walked, step, step.outcome, walked.state.wording.data(step.show), notice
            )
        elif isinstance(step, Person) and step.id in walked.consents:
            self.session = facts.ended(session, walked, step, "refused", {}, notice)
        elif not (session.pause and walked.is_shown()):
            since = int(self.now) if isinstance(step, (Person, Wait)) else 0
            pause = Pause(session.next_pause_id(), step.id, walked.digest, since, walked.role, notice)
            self.session = replace(session, pause=pause, serial=session.serial + 1)
        elif notice != session.pause.notice and (notice or (self._digest and not self._is_repeat)):
            self.session = replace(session, pause=replace(session.pause, notice=notice))

    def _fail(self, code: str, message: str) -> None:
        self.failure = CallError(code, message)
        self.session = replace(self.session, pause=None)

    def _effect(self, walked: Walk, step: Action) -> Effect:
        session, run = self.session, walked.run_of(step)
        if run is None or not run.key:
            key = token([session.id, session.serial, step.id, walked.digest], 16)
            run = Run(walked.digest, key=key, serial=0 if step.pure else session.serial + 1)
            self.session = replace(session, serial=session.serial + 1)
        locale = walked.state.wording.language.code
        context = Context(run.key, locale, date.fromisoformat(session.today), session.intent)
        return Effect(step, walked.state, context, run)

    def claim(self, effect: Effect, now: float) -> None:
        """Notes that an attempt is about to be made. From here on it is in doubt, until `record` knows better."""
        step, run = effect.step, effect.run
        if step.pure:
            return
        seal = self.walk.seal() if step.once and run.seal is None else run.seal
        self.session = facts.with_run(self.session, step, replace(run, doubt=True, seal=seal))
        self.session = replace(self.session, lease=now + step.timeout + LEASE_MARGIN)
        self._remember()

    def record(self, effect: Effect, outcome: Outcome, now: float) -> None:
        step, claimed = effect.step, self.session.pending.journal.get(effect.step.id)
        run = claimed if claimed and not step.pure else effect.run
        self.session = replace(self.session, lease=0)
        finished = Run(run.inputs, at=int(now) + 1 if step.expires else 0, serial=run.serial)
        if isinstance(outcome, Done):
            try:
                result = read_results(step, outcome.answer, self.walk.state)
                self.session = facts.with_run(self.session, step, replace(finished, result=result, seal=run.seal))
                return
            except UnfitResult as error:
                outcome = Failed(f"gave a result that cannot be used: {error}".rstrip("."))
        # No answer to a later attempt says what became of an earlier one.
        in_doubt = not step.pure and (effect.run.doubt or (isinstance(outcome, Failed) and not outcome.definite))
        stays_locked = in_doubt and run.seal is not None
        if not stays_locked:
            run = replace(run, doubt=in_doubt, seal=None)
        self.session = facts.with_run(self.session, step, run)
        finished = replace(finished, key=run.key, doubt=True) if in_doubt else finished
        if isinstance(outcome, Refused):
            if not stays_locked and self.walk.edge_from(step, "refused"):
                self.session = facts.with_run(self.session, step, replace(finished, edge="refused"))
                self._report(outcome, [field.path for field in self.walk.flow.meant(step, outcome.field)])
                return
            if not stays_locked and self._withdraw(step, outcome):
                return
            outcome = Failed("refused a value, so a bare continue will not help: correct it with action reset", 422)
        edge = next((name for name in outcome.edges if self.walk.edge_from(step, name)), None)
        if edge and not stays_locked:
            self.session = facts.with_run(self.session, step, replace(finished, edge=edge))
        else:
            doubt = " It may have taken effect, so its answers stay locked." if stays_locked else ""
            self._fail(outcome.code, f"Step '{step.id}' {outcome.reason}.{doubt}")

    def _withdraw(self, step: Action, refusal: Refused) -> bool:
        """Takes back the answer that a step refused. False if there is none to take back."""
        state, pending = self.walk.state, self.session.pending
        named = self.walk.flow.meant(step, refusal.field)
        undone = [each for each in self._removals if each.field.path in {field.path for field in named} - state.sealed]
        answered = [field for field in named if field.writable and field.path not in state.sealed]
        consents = {
            setter.id: None for field in answered for setter in field.setters if setter.id in self.walk.consents
        }
        paths = [field.path for field in answered if field.path in state.answers or (field.setters and consents)]
        changes = [path for path in paths if path in pending.answers]
        if paths or undone:
            self.session = facts.with_run(self.session, step, None)
        for path in changes:
            self.session = facts.without_change(self.session, self.walk.flow, path)
        for removal in undone:
            self._restore(removal)
            changes.append(removal.field.path)
        if paths and not changes:
            forgotten = (*pending.forgotten, *paths)
            self.session = facts.changed(self.session, forgotten=forgotten, consents=pending.consents | consents)
        self._report(refusal, changes or paths or [field.path for field in named[:1]])
        return bool(paths or undone)

    def _restore(self, removal: Removal) -> None:
        self._removals.remove(removal)
        self.session, self._losses = removal.undone(self.session), Losses(self.before.state)
        for other in self._removals:
            self._losses.remove(other.closing)

    def _report(self, refusal: Refused, paths: list[str]) -> None:
        state = self.walk.state
        message = state.masked(state.wording.language.say(refusal.message, **refusal.values))
        for path in paths:
            self._reject(Rejection(path, "invalid", message), self.walk)

    def _remember(self) -> list[str]:
        """Notes what to tell a retry of this call, and gives what it has cleared."""
        cleared = self._losses.find(self.walk.state, self.session.stated())
        if self._call:
            last = LastCall(self._digest, tuple(self.rejected), tuple(cleared)) if self._digest else None
            self.session = replace(self.session, last=last)
            if last and last.rejected and self.session.replays:
                others = [each for each in self.session.refusals if each.digest != last.digest]
                self.session = replace(self.session, refusals=(*others, last)[-_REFUSALS_KEPT:])
        return cleared

    def _reply(self) -> Reply:
        cleared = self._remember()
        session, walked = self.session, self.walk
        if self.failure:
            reply = self.failure.reply()
        elif session.ending:
            reply = replies.completed(walked.state.wording, session.ending)
        else:
            assert walked.step and session.pause
            reply = replies.paused(walked, walked.step, session.pause, self.rejected, self._is_repeat)
        reply["sessionId"] = session.id
        if self.rejected:
            reply["rejected"] = list(map(asdict, dict.fromkeys(self.rejected)))
        if cleared or self.cleared:
            self._losses.reasons = {path: self.cleared.get(path) or "withdrawn" for path in cleared}
        if cleared:
            reply["cleared"] = cleared
        return reply
