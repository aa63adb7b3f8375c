# The sessions in trip.json were stored for this flow by the release that wrote format 1. Neither file is ever changed.
flow: trip
fields:
  town: {}
  hotel: {resets_with: [town]}
  guests: {type: array, minItems: 1, fields: {name: {}, badge: {}}}
  more: {}
  ok: {}
  ticket: {}
  paid: {type: boolean}
  stars: {type: integer}
steps:
  - {id: top, ask: [town, hotel]}
  - {id: hold, http: "POST https://inn.example/hold", with: [town], retries: 0, on: {404: nowhere}}
  - each: guests
    another: more
    steps:
      - ask: guests.name
      - {id: enrol, http: "POST https://inn.example/enrol", with: [guests.name], sets: {guests.badge: badge}}
  - {widget: map, show: [town]}
  - {confirm: ok, show: [town, hotel, guests], text: No refunds.}
  - {person: approval, role: manager, show: [town]}
  - {id: book, http: "POST https://inn.example/book", with: [town, guests], sets: [ticket], once: true, retries: 0}
  - {wait: settled, sets: [paid], timeout: 1h, on: {timeout: late}}
  - ask: stars
  - {end: done, result: [ticket, guests]}
  - end: nowhere
  - end: late
