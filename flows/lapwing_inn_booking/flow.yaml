# Made by `heelwork bookable import` from record.json, which the actions read as data.
flow: lapwing_inn_booking
title: "Book Lapwing Inn"
description: "Book a stay at Lapwing Inn, an example venue."
timezone: Europe/London
capabilities: [assess-fit, check-availability, get-rates, book]

fields:
  plans:
    type: array
    minItems: 1
    uniqueItems: true
    items:
      enum:
        - "bringing-a-dog"
        - "cycling-trip"
        - "limited-mobility"
        - "nightlife"
        - "walking-holiday"
        - "none-of-these"
    label: Your plans
    labels:
      "bringing-a-dog": "Bringing a dog"
      "cycling-trip": "Cycling trip"
      "limited-mobility": "Limited mobility"
      "nightlife": "Nightlife"
      "walking-holiday": "Walking holiday"
      "none-of-these": "None of these"
    question: Which of these describe you or your plans?
    hint: Every one that applies, however loosely.
  assessed:
    type: array
    label: ""
  visit:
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
  offered:
    type: array
    label: ""
  unit:
    type: string
    choices: offered
    label: Room
    question: Which room would you like?
  weakFit:
    optional: true
    label: Less suited to
  acknowledged:
    type: boolean
    label: Going ahead anyway
    question: Do you want to go on anyway?
    hint: The user's answer to the warning.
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
  guest:
    fields:
      name:
        maxLength: 100
        label: Name
        question: Whose name should the booking be in?
      email:
        format: email
        maxLength: 254
        label: Email
        question: What is your email address?

  venue:
    label: Venue
  presentation:
    type: array
    label: ""
  notes:
    fields:
      supported: {optional: true, label: "According to the venue's record"}
      answers: {optional: true, label: The venue answers}
      lessSuited: {optional: true, label: Less suited to}
      uncertain: {optional: true, label: "Uncertain, so ask before you rely on it"}
      disputed: {optional: true, label: Sources disagree}
      stale: {optional: true, label: Not verified in the last 90 days}
      unverifiedInWords: {optional: true, label: "Stated by the venue, and unverified"}
  confirmed:
    type: boolean
    label: Confirmed
    question: Shall we book it?
    hint: The user's answer to the summary.
  reference:
    label: Booking reference

steps:
  - id: choose
    ask: [plans, visit]
  - call: assess_fit
    with: [plans]
    sets: [assessed]
    pure: true
    retries: 2
  - call: check_availability
    with: [visit]
    sets: [offered]
    pure: true
    retries: 2
    expires: 10m
  - ask: unit

  - call: find_weak_fit
    with: [plans, unit, assessed]
    sets: [weakFit]
    pure: true
  - confirm: acknowledged
    when: weakFit != null
    text: This may not suit your plans.
    show: [weakFit]

  - call: get_rates
    with: [visit, unit]
    sets: [price]
    pure: true
    retries: 2
    expires: 10m
    on:
      refused: {goto: choose, forget: [unit, check_availability]}
  - ask: guest
  - call: prepare_review
    with: [plans, unit, assessed]
    sets: [venue, presentation, notes]
    pure: true
  - confirm: confirmed
    text: Please check your booking. This is an example venue, so no real booking is made.
    show: [venue, presentation, visit, unit, price, guest, notes]
  - call: book
    with: [visit, unit, price, guest]
    sets: [reference]
    once: true
    timeout: 30s
    on:
      refused: {goto: choose, forget: [unit, check_availability, get_rates, confirmed]}
  - end: booked
    text: Your booking was made. Keep your reference, {reference}.
    result: [reference, visit, unit, price]
    next:
      flow: lapwing_inn_changes
      label: Change or cancel this booking
      with: {booking.reference: reference, booking.email: guest.email}
