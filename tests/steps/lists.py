"""Flows with a list of objects: one with a step after the list, one with a `once` step for each item."""

from heelwork.engine.effects import Refused

DRIVERS = """
    fields:
      drivers:
        type: array
        minItems: 1
        maxItems: 3
        fields: {name: {}, age: {type: integer, minimum: 18}, badge: {}}
      more: {}
      ok: {}
    steps:
      - each: drivers
        another: more
        steps:
          - ask: [drivers.name, drivers.age]
          - {id: enrol, http: "POST ${URL}/drivers", with: {name: drivers.name}, sets: {drivers.badge: badge}}
      - {confirm: ok, show: [drivers]}
      - {id: buy, http: "POST ${URL}/buy", with: [drivers], once: true}
      - {end: done, result: [drivers]}
"""
ANN, BO, CY, DI = ({"name": name, "age": 30} for name in ("Ann", "Bo", "Cy", "Di"))

PER_ITEM = """
    fields:
      parcels:
        type: array
        minItems: 1
        fields: {to: {}, ok: {type: boolean}, label: {}}
      more: {}
    steps:
      - each: parcels
        another: more
        steps:
          - ask: parcels.to
          - {confirm: parcels.ok, show: [parcels.to]}
          - {id: send, http: "POST ${URL}", with: {to: parcels.to}, sets: {parcels.label: label}, once: true}
      - {end: done, result: [parcels]}
"""


def badge(name):
    return Refused("name", "Not him.") if name == "Banned" else {"badge": name.upper()}


def badges(chat):
    return [(driver.get("name"), driver.get("badge")) for driver in chat.state["drivers"]]
