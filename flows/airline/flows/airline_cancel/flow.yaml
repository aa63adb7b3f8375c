flow: airline_cancel
title: Cancel a booking
description: Cancel a booking with the example airline, with the refund that its terms give.
exits:
  human: {goto: support, label: Talk to a person}

fields:
  booking:
    type: object
    properties: {booked: {format: date-time}, cabin: {enum: [basic, economy, business]}, paid: {type: integer}}
  isRecent: {value: now - booking.booked <= 24 * 3600}
  refund:
    currency: EUR
    value: "booking.paid * (1 if isRecent else {'basic': 0, 'economy': 0.5, 'business': 1}[booking.cabin])"
  confirmed: {question: "Shall we cancel it?"}

steps:
  - {id: trip, flow: airline_find_trip, sets: [booking], on: {not_found: not_found}}
  - {end: too_late, when: booking.status != 'booked', text: That trip has been flown.}
  - confirm: confirmed
    text: Within 24 hours of booking you get everything back. After that, it depends on the cabin.
    show: {booking: booking.reference, refund: refund}
    on: {declined: kept}
  - id: cancel_booking
    http: POST ${AIRLINE_URL:-example://airline}/bookings/{booking.reference}/cancellation
    with: [refund]
    once: true
  - {end: booking_cancelled, text: "It is cancelled, and you get {refund} back.", result: [refund]}

  - {end: kept, text: Your booking stays as it is.}
  - end: not_found
  - {id: support, flow: airline_hand_over, with: {booking: booking.reference}}
  - end: handed_over
