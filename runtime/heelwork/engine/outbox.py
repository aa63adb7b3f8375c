"""What a session has to tell others. A letter is stored in the same write as its cause, and stays until it is sent."""

from collections.abc import Collection

from msgspec.structs import replace

from heelwork.engine.session import Letter, Session

WAITING, OVERDUE, STUCK = "session.waiting", "session.overdue", "session.stuck"
ABANDONED, COMPLETED = "session.abandoned", "session.completed"
ATTESTATION = "attestation"


def announce(session: Session, type: str, now: float, step: str, text: str = "") -> Session:
    letter = Letter(type, session.letters + 1, now, step, text)
    cohort = "" if type in (COMPLETED, ABANDONED) else session.cohort
    return replace(session, outbox=(*session.outbox, letter), letters=letter.number, cohort=cohort)


def postpone(session: Session, until: float) -> Session:
    return replace(session, deliver_at=until)


def without_sent(session: Session, sent: Collection[Letter], retry_at: float = 0) -> Session:
    left = tuple(letter for letter in session.outbox if letter not in sent)
    return replace(session, outbox=left, deliver_at=retry_at if left else 0)
