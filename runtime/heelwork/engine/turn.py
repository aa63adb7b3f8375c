"""One call to one session, from its arguments to its reply.

    turn = Turn(flow, session, now)
    turn.take(call)
    while isinstance(due := turn.advance(), Effect):
        turn.claim(due, now)             # store turn.session before a side effect
        turn.record(due, outcome, now)
    # `due` is the reply: store turn.session, then send it

Invariants:
- No effect is asked for while any of the call's values is flawed.
- A run keeps its idempotency key until it has finished or its inputs change.
"""

from datetime import date

from msgspec.structs import asdict, replace

from heelwork.actions import Context
from heelwork.engine import facts, replies
from heelwork.engine.call import Call
from heelwork.engine.change import Change
from heelwork.engine.effects import LEASE_MARGIN, Done, Effect, Failed, Outcome, Refused, UnfitResult, read_results
from heelwork.engine.intake import Intake
from heelwork.engine.replies import Reply
from heelwork.engine.session import LastCall, Pause, Run, Session
from heelwork.engine.walk import Walk, walk
from heelwork.errors import CallError
from heelwork.flow.model import LOCALE, Action, Edge, End, Flow, Person, Step, Wait, Widget
from heelwork.payloads import Limits, token

_REFUSALS_KEPT = 5
_NEVER_UNDONE = ("tally", "serial", "replays", "refusals")


class Turn(Change):
    def __init__(self, flow: Flow, session: Session, now: float, before: Walk | None = None) -> None:
        """`before` saves a walk: it is the `walk` of the turn that left the session as it is."""
        super().__init__(flow, session, before)
        self.now = now
        self.failure: CallError | None = None
        self.trusts_arrival = False
        """The call answers a widget without a pauseId, so the pause in force when it arrived decides."""
        self.is_read = False
        """Without a call: somebody reads the reply all the same, so a widget in it has been shown."""
        self._call: Call | None = None
        self._digest = ""
        self._is_repeat = False
        self._jumps: dict[str, str] = {}
        """The edges that made this turn forget something, with what each said."""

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

    def advance(self) -> Effect | Reply:
        """Walks on until there is an effect to run, or a reply."""
        while not self.failure:
            if self._completed and not self._reopens():
                self.session = replace(self._completed, **{name: getattr(self.session, name) for name in _NEVER_UNDONE})
                self.walk = self.before
                break
            walked = self.walk = walk(self.flow, self.session, self.now, self.walk)
            self.walks.append(walked)
            step = walked.step
            if walked.state.flaws and self._refuse_flawed(walked):
                continue
            if self._completed and self._stays_completed(self._completed, walked):
                continue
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

    def _stays_completed(self, completed: Session, walked: Walk) -> bool:
        pending = self.session.pending
        if self._call and self._call.action == "continue":
            raise CallError("completed", "This session is complete. To change an answer, use action reset.")
        is_language = {*pending.answers, *pending.forgotten} == {LOCALE} and not (pending.consents or self._removals)
        if is_language or (completed.ending and completed.ending.closed):
            # A new walk might end elsewhere: results expire, and flows change.
            locale = pending.answers.get(LOCALE, walked.state.wording.language.code)
            self._completed = facts.in_language(completed, locale)
            self.session, self.before = self._completed, facts.standing(self.flow, self._completed)
            return True
        if walked.fault and not pending.journal:
            raise CallError("flow_failed", walked.fault)
        return False

    def _jump(self, walked: Walk, step: Step, edge: Edge) -> None:
        if edge.id in self._jumps:
            self._fail("flow_failed", f"The flow loops at step '{step.id}' without pausing.")
            return
        self._jumps = self._jumps | {edge.id: walked.state.wording.say(edge.text) if edge.text else ""}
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
            if isinstance(step, Widget) and not (self._call or (self.is_read and step.sets)):
                pause = replace(pause, unsent=True)
            self.session = replace(session, pause=pause, serial=session.serial + 1)
        elif session.pause.unsent and self._call:
            self.session = replace(session, pause=replace(session.pause, unsent=False))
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
