# Made by `heelwork bookable import` from record.json.
# A reference alone is not enough: the venue gets the booking's email address with it, and must match both.
flow: lapwing_inn_changes
title: "Change or cancel a booking at Lapwing Inn"
description: "Change or cancel an existing booking at Lapwing Inn, an example venue, given its reference and email address."
timezone: Europe/London
capabilities: [modify, cancel]

fields:
  booking:
    fields:
      reference:
        maxLength: 100
        label: Booking reference
        question: What is your booking reference?
      email:
        format: email
        maxLength: 254
        label: Email
        question: Which email address was the booking made with?
  change:
    enum: [modify, cancel]
    label: Change
    labels: {modify: Change the dates or the party, cancel: Cancel the booking}
    question: What would you like to do?
  visit:
    when: change == 'modify'
    fields:
      checkIn:
        format: date
        label: Arrival
        question: Which day do you arrive?
        check:
          - that: visit.checkIn >= today
            message: That day has passed.
          - that: visit.checkIn <= today + 730
            message: You can book at most 730 days ahead.
      checkOut:
        format: date
        label: Departure
        question: Which day do you leave?
        check:
          - that: visit.checkOut > visit.checkIn
            message: The day you leave must come after the day you arrive.
          - that: visit.checkOut <= visit.checkIn + 14
            message: A stay is at most 14 nights.
      guests:
        type: integer
        minimum: 1
        maximum: 1000
        label: Guests
        question: How many of you are there?
        hint: Adults and children together.
  price:
    fields:
      total:
        type: integer
        currency: price.currency
        label: Total
      currency:
        label: ""
      terms:
        optional: true
        label: Terms
  changeConfirmed:
    type: boolean
    label: Change confirmed
    question: Shall we change it?
    hint: The user's answer to the summary.
  booked:
    fields:
      unit: {optional: true, label: Room}
      checkIn: {optional: true, format: date, label: Arrival}
      checkOut: {optional: true, format: date, label: Departure}
      guests: {optional: true, type: integer, label: Guests}
      terms: {optional: true, label: Terms}
  cancelConfirmed:
    type: boolean
    label: Cancellation confirmed
    question: Shall we cancel it?
    hint: The user's answer to the summary.

steps:
  - ask: [booking, change]
  - when: change == 'cancel'
    steps:
      - call: look_up
        with: [booking]
        sets: [booked]
        pure: true
        expires: 10m
        on: {failure: cancelConfirmed}
      - confirm: cancelConfirmed
        text: Cancelling cannot be undone, and the venue's terms apply.
        show: [booking, booked]
      - call: cancel
        with: [booking]
        once: true
        timeout: 30s
      - end: cancelled
        text: Booking {booking.reference} is cancelled.
        result: [booking.reference]
  - ask: visit
  - call: price_change
    with: [booking, visit]
    sets: [price]
    pure: true
    retries: 2
    expires: 10m
  - confirm: changeConfirmed
    text: Your booking would become this.
    show: [booking, visit, price]
  - call: modify
    with: [booking, visit, price]
    once: true
    timeout: 30s
    on:
      refused: {goto: price_change, forget: [price_change, changeConfirmed]}
  - end: modified
    text: Booking {booking.reference} is changed.
    result: [booking.reference, visit, price]
