"""What a call changes in a session, and how a part of that is refused and taken back. A turn carries it to a reply.

A change stays pending until the walk pauses. Whoever refuses it, taking it out restores everything.
"""

from copy import copy
from typing import Self

from msgspec.structs import replace

from heelwork.engine import facts, former
from heelwork.engine.effects import Refused
from heelwork.engine.intake import REFUSALS, Intake
from heelwork.engine.losses import Losses
from heelwork.engine.renames import Removal, adopt
from heelwork.engine.session import NOTHING, Pending, Rejection, Session
from heelwork.engine.walk import Walk
from heelwork.flow.model import Action, Field, Flow, Widget
from heelwork.payloads import Json


class Change:
    def __init__(self, flow: Flow, session: Session, before: Walk | None) -> None:
        self.flow, self.session = flow, adopt(flow, session)
        self.before = self.walk = before or facts.standing(flow, self.session)
        self.before.session = self.session
        self.walks: list[Walk] = []
        self.rejected: list[Rejection] = []
        self._losses = Losses(self.before.state)
        if not (session.serial or session.ending):
            self._losses.had = {}  # Nobody has seen a new session's defaults.
        self._completed = self.session if self.session.ending else None
        """The session to go back to, should nothing be left of the change."""
        self._removals: list[Removal] = []
        self._flawed: dict[Rejection, Json] = {}
        """The answers that the other answers did not allow."""

    @property
    def cleared(self) -> dict[str, str]:
        """Why each path lost its value."""
        return self._losses.reasons

    def fork(self) -> Self:
        """A copy that can go another way from here."""
        fork = copy(self)
        fork.walks, fork.rejected, fork._removals = self.walks.copy(), self.rejected.copy(), self._removals.copy()
        fork._losses = copy(self._losses)
        fork._losses.reasons = self.cleared.copy()
        return fork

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
            rejection = Rejection(path, state.flaws[path].code, state.wording.language.say(state.flaws[path].message))
            self._reject(rejection)
            if path in pending.answers:
                self._flawed = self._flawed | {rejection: pending.answers[path]}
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

    def _reject_as_stale(self, path: str) -> None:
        self.rejected.append(Rejection(path, "stale", self.walk.state.wording.language.say(REFUSALS["stale"])))

    def _commit(self, walked: Walk) -> None:
        state = walked.state
        for id, consent in self.session.pending.consents.items():
            step = walked.flow.step.get(id)
            if not (consent and isinstance(step, Widget)) or step.index < walked.start:
                continue
            counted = id in walked.used_up or any(each.consents.get(id) is consent for each in self.walks)
            if step.sets and not counted and walked.settles(step, consent):
                self._reject_as_stale(step.sets[0].path)
        for path, flaw in state.flaws.items():
            if path in self._losses.answered:
                self.cleared[path] = flaw.code
        self.session = facts.committed(self.session, walked)
        state.answers, self._completed = self.session.answers, None
        self._removals.clear()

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
            self._reconsider(state.flow.fields[path])
        for removal in undone:
            self._restore(removal)
            changes.append(removal.field.path)
        for field in () if changes else answered:
            if field.path in self.session.former:
                self._revert(field)
                changes.append(field.path)
        if paths and not changes:
            forgotten = (*pending.forgotten, *paths)
            self.session = facts.changed(self.session, forgotten=forgotten, consents=pending.consents | consents)
        self._report(refusal, changes or paths or [field.path for field in named[:1]])
        return bool(paths or undone)

    def _reconsider(self, withdrawn: Field) -> None:
        """What only a withdrawn change made wrong is judged again. An item, or a counted attempt, stays refused."""
        affected = {each.path for each in withdrawn.affects[1:] if not (each.owner or each.spec.attempts)}
        for rejection, value in self._flawed.items():
            if rejection.field in affected and rejection in self.rejected:
                self.rejected.remove(rejection)
                self.session = facts.changed(
                    self.session, answers=self.session.pending.answers | {rejection.field: value}
                )

    def _revert(self, field: Field) -> None:
        """Takes back an earlier call's correction. What this call answered for its new value cannot count."""
        flow = self.walk.flow
        self.session = former.restored(flow, self.session, field)
        for path in sorted(former.resting_on(flow, field) & self.session.pending.answers.keys()):
            self.session = facts.without_change(self.session, flow, path)
            self._reject_as_stale(path)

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
