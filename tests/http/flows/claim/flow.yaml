flow: claim
title: Make a claim
description: A list, a card, a person's step and an event.

fields:
  items:
    type: array
    minItems: 1
    fields:
      worth: {type: number, minimum: 0, question: What was it worth?}
  kind: {enum: [theft, damage], labels: {theft: Stolen, damage: Broken}, question: What happened?}
  receipt: {}

steps:
  - each: items
    steps:
      - {id: item, ask: items.worth}
  - ask: kind
  - widget: claim_card
    show: [kind]
  - person: review
    role: adjuster
    show: [kind]
  - call: pay
  - wait: paid
    sets: [receipt]
    timeout: 3600
  - end: settled
    result: [receipt]
    text: It is paid.
