flow: airline_compensate
title: Compensation for a delay
description: Get a voucher from the example airline for a trip that arrived late.
examples: [My flight was late]
exits:
  human: {goto: support, label: Talk to a person}

fields:
  tier: {enum: [plain, silver, gold], label: Card}
  booking:
    type: object
    properties: {delay: {type: integer, description: In minutes}, passengers: {type: array}}
  worth:
    currency: EUR
    value: "{'plain': 5000, 'silver': 7500, 'gold': 10000}[tier] * len(booking.passengers)"
  voucher: {label: Voucher}

steps:
  - {id: trip, flow: airline_find_trip, sets: [booking, tier], on: {not_found: not_found}}
  - end: not_late
    when: not booking.delay >= 3 * 60
    text: We give a voucher for a delay of three hours or more.
  - id: issue_voucher
    http: POST ${AIRLINE_URL:-example://airline}/vouchers
    with: [booking.reference, worth]
    sets: {voucher: reference}
    once: true
    unique: [booking.reference]
    on: {duplicate: compensated_before}
  - {end: compensated, text: "We are sorry. Your voucher {voucher} is worth {worth}.", result: [voucher, worth]}

  - {end: compensated_before, text: This trip has had its voucher.}
  - end: not_found
  - {id: support, flow: airline_hand_over, with: {booking: booking.reference}}
  - end: handed_over
