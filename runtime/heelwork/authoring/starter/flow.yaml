# yaml-language-server: $schema=.schemas/flow.json
flow: starter
title: Book a table
description: Book a table at a restaurant.

fields:
  locale:
    enum: [en, sv]
    default: en
    hint: The language the user writes in.
  guests:
    type: integer
    minimum: 1
    maximum: 20
    label: Guests
    question: How many are you?
  day:
    format: date
    label: Day
    question: Which day would you like to come?
    check:
      - {that: day >= today, message: That day has passed.}
  menu:
    when: guests > 6
    enum: [fish, vegetarian]
    label: Menu
    labels: {fish: Fish, vegetarian: Vegetarian}
    question: A party of {guests} shares one menu. Which would you like?
  confirmed:
    type: boolean
  reference:
    label: Reference

steps:
  - ask: [guests, day]
  - ask: menu
  - confirm: confirmed
    show: [guests, day, menu]
  - call: reserve
    with: [guests, day, menu]
    sets: [reference]
    once: true
  - end: booked
    text: Your table is booked. The reference is {reference}.
    result: [reference]
