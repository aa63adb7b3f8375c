flow: airline_book
title: Book a trip
description: Book flights with the example airline, for up to five passengers.
examples: [I want to fly]
exits:
  human: {goto: support, label: Talk to a person}

fields:
  member: {label: Member number}
  tier: {enum: [plain, silver, gold], label: Card}
  legs:
    type: array
    minItems: 1
    maxItems: 4
    label: Flights
    fields:
      start: {enum: &airports [Arvik, Brenna, Corva], label: From, question: "Where do you fly from?"}
      end:
        enum: *airports
        label: To
        question: Where do you fly to?
        check: {that: legs.end != legs.start, message: Choose another airport than the one that you leave.}
      day:
        format: date
        label: Day
        question: On which day?
        check: {that: today < legs.day <= today + 330, message: Choose one of the next 330 days.}
      offers:
        items:
          type: object
          properties: {id: {}, name: {}, leaves: {format: date-time}, lands: {format: date-time}, fare: {type: integer}}
      flight: {choices: legs.offers, label: Flight, question: "Which flight?"}
      chosen: {value: "[offer for offer in legs.offers if offer.id == legs.flight][0]"}
    check:
      - that: all(a.end == b.start for a, b in zip(legs, legs[1:]))
        message: Each flight must leave from where the one before it lands.
      - that: all(b.chosen.leaves - a.chosen.lands >= 45 * 60 for a, b in zip(legs, legs[1:]))
        message: A connection must leave at least 45 minutes after the flight before it lands.
  anotherLeg: {question: "Do you fly on from there, or back?"}
  itinerary: {value: "[leg.chosen.name for leg in legs]", label: Flights}
  cabin:
    enum: [basic, economy, business]
    labels: {basic: Basic, economy: Economy, business: Business}
    question: In which cabin?
  passengers:
    type: array
    minItems: 1
    maxItems: 5
    fields:
      name: {maxLength: 80, label: Name, question: "What is the passenger's name?"}
      birthDate: {format: date, label: Date of birth, question: "When was {passengers.name} born?"}
      bags: {type: integer, minimum: 0, maximum: 5, label: Bags, question: "How many bags does {passengers.name} check in?"}
    check: {that: "any(years(each.birthDate, today) >= 18 for each in passengers)", message: An adult must travel too.}
  anotherPassenger: {question: "Does anyone else travel?"}

  freeBags:
    label: Free bags each
    value: >-
      {'plain':  {'basic': 0, 'economy': 1, 'business': 2},
       'silver': {'basic': 1, 'economy': 2, 'business': 3},
       'gold':   {'basic': 2, 'economy': 3, 'business': 4}}[tier][cabin]
  fares:
    currency: EUR
    value: "sum(leg.chosen.fare for leg in legs) * {'basic': 1, 'economy': 1.35, 'business': 3}[cabin] * seats"
  seats: {value: "sum(years(each.birthDate, today) >= 2 for each in passengers)"}
  bagFees: {currency: EUR, value: "sum(max(0, each.bags - freeBags) for each in passengers) * 4000"}
  total: {value: fares + bagFees}

  payments:
    type: array
    minItems: 1
    maxItems: 5
    fields:
      kind:
        enum: [card, gift_card, voucher]
        label: Paid by
        labels: {card: Card, gift_card: Gift card, voucher: Voucher}
        question: The trip costs {total}. How do you pay?
      amount: {type: integer, minimum: 1, currency: EUR, label: Amount, question: "How much do you pay that way?"}
    check:
      - {that: "sum(each.kind == 'gift_card' for each in payments) <= 3", message: Use at most three gift cards.}
      - {that: "sum(each.amount for each in payments) == total", message: "The payments must add up to {total}."}
  anotherPayment: {question: "Do you pay a part in another way?"}
  confirmed: {question: "Shall we book it?"}
  reference: {label: Booking}

steps:
  - {id: account, flow: airline_sign_in, sets: [member, tier], remember: 30m, on: {locked_out: not_signed_in}}
  - each: legs
    another: anotherLeg
    steps:
      - ask: [legs.start, legs.end, legs.day]
      - id: find_flights
        http: GET ${AIRLINE_URL:-example://airline}/flights/{legs.start}/{legs.end}/{legs.day}
        sets: {legs.offers: flights}
        pure: true
      - ask: legs.flight
  - ask: cabin
  - {each: passengers, another: anotherPassenger, steps: [ask: passengers.name, ask: passengers]}
  - {each: payments, another: anotherPayment, steps: [ask: payments]}
  - confirm: confirmed
    show: [itinerary, cabin, passengers, freeBags, fares, bagFees, total, payments]
  - id: book
    http: POST ${AIRLINE_URL:-example://airline}/bookings
    with:
      member: member
      flights: "[leg.flight for leg in legs]"
      cabin: cabin
      passengers: passengers
      payments: payments
      paid: total
    sets: [reference]
    once: true
  - {end: booked, text: "Your booking is {reference}.", result: [reference, total]}

  - end: not_signed_in
  - {id: support, flow: airline_hand_over}
  - end: handed_over
