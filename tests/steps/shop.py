"""A flow with one `http` step, and the answers of the shop that it calls."""

import itertools

from heelwork.engine.effects import Failed

SECRET = "sk-invented-0123456789"
FLOW = """
    fields:
      name: {}
      tags: {type: array}
      pin: {private: true}
      price: {type: integer, minimum: 0}
    steps:
      - ask: name
      - id: fetch
        http: POST ${SHOP_URL}/items/{name}/price?v=2
        headers: {Authorization: "Bearer ${SHOP_TOKEN}"}
        query: {q: name, tag: tags, pin: pin}
        with: [name, pin]
        sets: {price: offers.0.price}
        retries: 0
      - {end: done, result: [price]}
"""
OFFER = {"offers": [{"price": 7}]}
RETRYING = FLOW.replace("retries: 0", "")


def answer_with(server, *responses):
    """One for each request, and the last for all further ones."""
    due = itertools.chain(responses, itertools.repeat(responses[-1]))
    server.answer = lambda _: next(due)


def time_out(chat):
    """From any thread: moves the loop's clock past the time-out of the attempt that is under way."""
    earlier = chat.loop.time
    chat.loop.call_soon_threadsafe(setattr, chat.loop, "time", lambda: earlier() + 3600)


def verdicts(chat):
    """Grows by whether each attempt that failed was definite, and whether it was passing."""
    seen, backends = [], chat.backends

    class Watched:
        close = backends.close

        async def __call__(self, effect):
            outcome = await backends(effect)
            if isinstance(outcome, Failed):
                seen.append((outcome.definite, outcome.passing))
            return outcome

    chat.backends = Watched()
    return seen
