flow: airline_find_trip
title: Find a trip
description: Look up one of a member's bookings with the example airline.

fields:
  member: {label: Member number}
  tier: {enum: [plain, silver, gold], label: Card}
  bookings:
    type: array
    items: {type: object}
    # `heelwork check` tries the flow with these.
    examples:
      - - &trip {reference: A, route: Arvik to Brenna, booked: "2026-05-01T12:00:00Z", status: booked, delay: 0,
                 cabin: basic, paid: 9000, passengers: [{name: Ann, birthDate: 1984-03-09, bags: 0}]}
        - {<<: *trip, reference: B, status: flown, delay: 200}
  reference:
    choices: "[{'value': each.reference, 'label': each.reference + ', ' + each.route} for each in bookings]"
    label: Booking
    question: Which booking is it about?
  booking:
    value: "[each for each in bookings if each.reference == reference][0]"

steps:
  - {id: account, flow: airline_sign_in, sets: [member, tier], remember: 30m, on: {locked_out: not_found}}
  - id: list_bookings
    http: GET ${AIRLINE_URL:-example://airline}/members/{member}/bookings
    sets: [bookings]
    pure: true
  - {ask: reference, on: {empty: {goto: not_found, text: You have no booking with us.}}}
  - {end: found, result: [booking, tier]}
  - end: not_found
