flow: airline_hand_over
title: Talk to a person
description: Ask the staff of the example airline to call back.

fields:
  booking: {maxLength: 6, label: Booking, hint: "The booking's reference, if the user has named one."}
  phone: {maxLength: 30, label: Phone, question: "Which number shall we call?"}
  reference: {label: Reference}

steps:
  - ask: phone
  - id: ask_for_call
    http: POST ${AIRLINE_URL:-example://airline}/tickets
    with: [booking, phone]
    sets: [reference]
    once: true
  - {end: handed_over, text: "We will call you on {phone}.", result: [reference]}
