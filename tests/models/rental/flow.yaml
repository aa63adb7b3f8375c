# Every kind of field that the format has.
flow: rental
title: Van rental
description: Rent a van.

fields:
  customer: {from: host, optional: true}
  size:
    enum: [S, L]
    labels: {S: Compact, L: Roomy}
    question: Which size?
  seats:
    type: integer
    question: How many seats?
    cases:
      - {when: size == 'S', enum: [2, 3], hint: Three is tight.}
      - {minimum: 2, maximum: 9}
  doors: {enum: [2, 4], question: "How many doors?"}
  extras:
    type: array
    items: {enum: [gps, straps, trolley]}
    labels: {gps: Navigation, straps: "Straps, two", trolley: Trolley}
    question: Any extras?
  slots: {type: array}
  slot: {choices: slots, question: "When?"}
  budget: {type: integer, currency: EUR, question: "What is your budget?"}
  share: {type: number, format: percent, maximum: 1, question: "What share is business?"}
  note: {optional: true, question: "Any note?"}
  pin: {private: true, pattern: '^[0-9]{4}$', question: "Choose a PIN."}
  stops: {type: array, items: {type: string}, question: "Where will you stop?"}
  address:
    properties: {street: {type: string}, floor: {type: integer}}
    required: [street]
    question: Where do you live?
  tags: {type: object}
  trailer:
    when: size == 'L'
    hint: Only if the user brings one.
    fields:
      weight: {type: number, hint: In kg.}
      fee: {}
  drivers:
    type: array
    label: Driver
    minItems: 1
    maxItems: 3
    fields:
      name: {label: Name, question: "Who drives?"}
      born: {format: date, label: Born, question: "When was {drivers.name} born?"}
  more: {question: "Another driver?"}
  confirmed: {}

steps:
  - ask: size
  - ask: [seats, doors, extras]
  - call: free_slots
    sets: [slots, trailer.fee]
    pure: true
  - ask: [slot, budget, share, note, pin, stops, address]
  - each: drivers
    another: more
    steps:
      - ask: drivers.name
      - ask: drivers.born
  - confirm: confirmed
    show: [size, seats, doors, extras, slot, budget, share, note, pin, stops, address, drivers]
  - end: rented
    result: [customer, size, seats, doors, extras, slot, budget, share, note, stops, address, tags, trailer.weight, drivers]
