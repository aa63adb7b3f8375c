flow: airline_change
title: Change a booking
description: Correct a passenger's name, or add bags, in a booking with the example airline.
exits:
  human: {goto: support, label: Talk to a person}

fields:
  booking: {type: object}
  passengers:
    type: array
    default_from: booking.passengers
    fields:
      name: {maxLength: 80, label: Name}
      birthDate: {format: date, label: Date of birth}
      bags: {type: integer, minimum: 0, maximum: 5, label: Bags}
    check:
      - that: passengers != booking.passengers
        message: "The booking has these passengers: {passengers}."
      - that: "[each.birthDate for each in passengers] == [each.birthDate for each in booking.passengers]"
        message: A name can be corrected, but the passengers must stay the same people.
      - that: all(new.bags >= old.bags for new, old in zip(passengers, booking.passengers))
        message: Bags can be added, but not taken away.
  fee:
    currency: EUR
    value: (sum(each.bags for each in passengers) - sum(each.bags for each in booking.passengers)) * 5000
  confirmed: {question: "Shall we make this change?"}

steps:
  - {id: trip, flow: airline_find_trip, sets: [booking], on: {not_found: not_found}}
  - {end: too_late, when: booking.status != 'booked', text: That trip has been flown.}
  - {confirm: confirmed, show: [passengers, fee]}
  - id: change
    http: POST ${AIRLINE_URL:-example://airline}/bookings/{booking.reference}/passengers
    with: [passengers, fee]
    once: true
  - {end: changed, text: Your booking is changed., result: [passengers, fee]}

  - end: not_found
  - {id: support, flow: airline_hand_over, with: {booking: booking.reference}}
  - end: handed_over
