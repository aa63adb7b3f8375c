"""Promises 1 and 2: the shop is left with what the user saw and agreed to, and with what the manager approved."""

from collections.abc import Iterator

from bench.simulate.flows import FEES
from bench.simulate.record import Call, Data, Findings, Record, Request
from bench.simulate.shop import ONCE, PURE, REASONS
from bench.simulate.world import World

STALE = "the back end holds other values than the user agreed to"
NO_YES = "a payment was sent that the user had not agreed to"
VOID_YES = "a yes counted beside a refused wish"
OLD_TEXT = "a yes outlived the text that it was given to"
REPLACED = "a value that the user asked to replace was sent before they were told and had answered again"
REPLACED_EARLY = "a repeatable step was first sent with a value that the user had asked to replace"
NOT_APPROVED = "a payment was sent that the manager's decision does not cover"


def a_sale_is_what_the_user_agreed_to(world: World) -> Findings:
    record = world.record
    for payment in _runs(record, "pay"):
        if message := _fault_in_consent(record, payment):
            yield payment.moment, message
    paid = [payment for payment in record.sent("pay") if payment.took_effect]
    for sale in _runs(record, "check_out"):
        if not paid or sale.held != paid[0].held:
            yield sale.moment, STALE


def _has_refused_wish(yes: Call) -> bool:
    return bool((yes.refused.keys() & yes.updates.keys()) - {"agreed"})


def _fault_in_consent(record: Record, payment: Request) -> str | None:
    """Narrows the user's yeses down to those that cover the payment, and says what ruled out the last."""
    body = payment.body
    tests = {
        NO_YES: lambda yes: _agrees(yes.summary, body) and body["amount"] - yes.summary["price"] in FEES,
        OLD_TEXT: lambda yes: body["amount"] == yes.summary["price"] + yes.summary["fee"],
        STALE: lambda yes: _agrees(yes.summary, payment.held),
        # A refusal that this very request brought could not be known before it was sent.
        VOID_YES: lambda yes: not (yes.is_faulty or (payment.took_effect and _has_refused_wish(yes))),
    }
    yeses = _standing_yeses(record, payment.moment)
    for message, holds in tests.items():
        if not (yeses := list(filter(holds, yeses))):
            return message
    return None


def _standing_yeses(record: Record, moment: int) -> list[Call]:
    """The last yes, and the earlier ones too if a wish or a refusal since may have led back to what they showed."""
    yeses: list[Call] = []
    for call in record.calls:
        if call.summary and call.began < moment:
            yeses = [*yeses, call] if call.updates["agreed"] else [yes for yes in yeses if yes.summary != call.summary]
    wishes = [call.began for call in record.calls if call.has_wish]
    changes = [*wishes, *(request.moment for request in record.refusals())]
    return yeses if yeses and any(yeses[-1].began <= change < moment for change in changes) else yeses[-1:]


def _agrees(shown: Data, values: Data) -> bool:
    return all(shown[name] == values[name] for name in shown.keys() & values.keys())


def no_replaced_value_moves_the_flow_on(world: World) -> Findings:
    record = world.record
    for payment in _runs(record, "pay"):
        # The price stands for the quantity. Whether the cart agrees with it is another rule's matter.
        quantity = [yes.summary["qty"] for yes in _standing_yeses(record, payment.moment) if _is_priced(yes, payment)]
        values = payment.inputs | ({"qty": quantity[-1]} if quantity else {})
        if _has_replaced(record, payment, values):
            yield payment.moment, REPLACED
    # A later run of a repeatable step only sets the shop right. After a mishap, so may the first that the shop sees.
    for step in dict.fromkeys(request.step for request in record.requests if request.step not in (*PURE, *ONCE)):
        first = record.sent(step)[0]
        if not record.had_mishap(first.moment) and _has_replaced(record, first, first.inputs):
            yield first.moment, REPLACED_EARLY


def _is_priced(yes: Call, payment: Request) -> bool:
    return payment.body["amount"] == yes.summary["price"] + yes.summary["fee"]


def _has_replaced(record: Record, request: Request, values: Data) -> bool:
    for name in values.keys() - {"guests"}:
        wishes = [call for call in record.wishes(name) if call.began < request.moment]
        # A call that is still under way may or may not have come first.
        known = [call for call in wishes if call.ended < request.moment or call is request.cause]
        is_wished = any(call.updates[name] == values[name] for call in wishes[len(known) - 1 :])
        if known and not is_wished and not _has_answered_again(record, known[-1], name, request.moment):
            return True
    return False


def _has_answered_again(record: Record, wish: Call, name: str, moment: int) -> bool:
    """Any call counts as an answer, if the user made it after reading why the wish was refused."""
    told = (call.ended for call in record.calls if call.began >= wish.began and _tells(call, name))
    since = min(told, default=moment)
    return any(since < call.began < moment for call in record.calls)


def _tells(call: Call, name: str) -> bool:
    return name in call.refused or (name in REASONS and REASONS[name] in str(call.reply))


def a_decision_covers_what_is_paid(world: World) -> Findings:
    record = world.record
    for payment in _runs(record, "pay") if world.version.has("manager") else ():
        needed = ("address", "note") if world.version.has("needs") else ()
        known_since = max((_first_said(record, name, payment.body[name]) for name in needed), default=0)
        if not any(
            decision.outcome == "done"
            and decision.began < payment.moment
            and decision.ended > known_since
            and decision.shown.get("price") in [payment.body["amount"] - fee for fee in FEES]
            for decision in record.decisions
        ):
            yield payment.moment, NOT_APPROVED


def _first_said(record: Record, name: str, value: object) -> int:
    return min((call.began for call in record.calls if call.updates.get(name) == value), default=0)


def _runs(record: Record, step: str) -> Iterator[Request]:
    """The first request under each key. The others only ask what became of it."""
    return iter({request.key: request for request in reversed(record.sent(step))}.values())


RULES = (a_sale_is_what_the_user_agreed_to, no_replaced_value_moves_the_flow_on, a_decision_covers_what_is_paid)
