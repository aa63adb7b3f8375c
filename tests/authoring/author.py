"""A flow's folder, and the commands that its author runs on it."""

import textwrap
from typing import NamedTuple

from typer.testing import CliRunner

from heelwork import FlowError
from heelwork_api.cli import app
from scenario import write_flow

SHOP = """
    flow: shop
    fields:
      country: {enum: [SE, NO], question: Where to?}
      postcode: {pattern: '^[0-9]{4,5}$', question: Which postcode?}
      customs: {when: country == 'NO', type: integer, question: What is it worth?}
      price: {type: integer}
      confirmed: {type: boolean}
      order: {}
    steps:
      - ask: [country, postcode]
      - ask: customs
      - {call: quote, with: [country], sets: [price], pure: true}
      - {confirm: confirmed, show: [country, postcode, price]}
      - id: send
        http: POST ${SHOP_URL}/orders
        with: [country, postcode, customs]
        sets: [order]
        on: {409: sold_out}
      - {end: sent, result: [order], text: "Order {order} is on its way."}
      - end: sold_out
"""
ACTIONS = """
    def quote(country):
        return {"price": 99 if country == "NO" else 49}

    def needs(x):
        return {}

    def work(x=None):
        return {}
"""


class Run(NamedTuple):
    status: int
    output: str


class Author:
    """Works in the current folder, so that messages have short paths: `flow/flow.yaml:3`."""

    def __init__(self, home):
        self.folder = home / "flow"

    def flow(self, text, actions=ACTIONS):
        write_flow(self.folder, text, actions)
        return self

    def write(self, name, text):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return file

    def run(self, *arguments):
        """As the `heelwork` command does, without the cost of a process."""
        try:
            result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        except FlowError as error:
            return Run(1, str(error))
        return Run(result.exit_code, result.output)

    def test(self, dialogue, *options):
        self.write("dialogues/d.yaml", dialogue)
        return self.run("test", "flow", *options)

    def passes(self, dialogue):
        run = self.test(dialogue)
        assert run.status == 0, run.output
