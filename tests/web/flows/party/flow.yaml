flow: party
fields:
  guests:
    type: array
    label: Guests
    minItems: 1
    maxItems: 3
    fields:
      name: {label: Name, question: Who is coming?}
  more: {type: boolean, question: Anyone else?}
  ok: {type: boolean}
steps:
  - each: guests
    another: more
    steps:
      - ask: guests.name
  - confirm: ok
    show: [guests]
  - end: invited
