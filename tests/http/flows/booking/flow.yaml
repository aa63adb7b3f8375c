flow: booking
title: Book a table
description: A summary, then a side effect that cannot be undone.

fields:
  name: {question: What is your name?}
  guests: {type: integer, minimum: 1, question: For how many?}
  pin: {private: true, pattern: '^[0-9]{6}$', optional: true, question: Your member code?}
  customer: {from: host, optional: true}
  confirmed: {type: boolean}
  reference: {}

steps:
  - {id: who, ask: name}
  - {id: party, ask: [guests, pin]}
  - confirm: confirmed
    show: [name, guests]
  - call: book
    with: [name, guests, pin]
    sets: [reference]
    timeout: 5
    once: true
  - end: booked
    result: [reference]
