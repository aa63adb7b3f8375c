flow: soak
title: Book a table
description: One side effect that a correction repeats, and one that must happen once.

fields:
  party: {type: integer, question: Which party is this?}
  name: {question: What is your name?}
  guests: {type: integer, question: For how many?}
  room: {question: In which room?}
  price: {type: integer}
  confirmed: {type: boolean}
  reference: {}

steps:
  - ask: [party, name, guests, room]
  - id: hold
    http: POST ${RESTAURANT_URL}/hold
    with: [party, guests]
    sets: [price]
    timeout: 2
  - confirm: confirmed
    show: [party, name, guests, room, price]
  - id: book
    http: POST ${RESTAURANT_URL}/book
    with: [party, name, guests, room, price]
    sets: [reference]
    timeout: 2
    once: true
  - end: booked
    result: [reference]
