opening: a guest names a booking
now: 2026-06-01
stubs:
  price_change: {price: {total: 33000, currency: GBP}}
  modify: {}
turns:
  - start: {booking: {reference: K7Q2M9XWAB, email: robin@example.com}}
    asks: change
---
dialogue: A reference alone changes nothing
turns:
  - start: {booking.reference: K7Q2M9XWAB, change: cancel}
    ran: []
    asks: booking.email
  - continue: {booking.email: someone.else@example.com}
    stubs: {look_up: {$refuses: {booking: No booking has that reference and that email address.}}}
    ran: [look_up]
    rejected: {booking.email: invalid}
---
dialogue: A guest sees the stay and the terms before cancelling
after: a guest names a booking
turns:
  - continue: {change: cancel}
    stubs: {look_up: {booked: {unit: Hayloft, checkIn: 2026-06-08, terms: Cancelling is free.}}}
    shows: cancelConfirmed
    says: [Hayloft, "June 8, 2026", Cancelling is free.]
---
dialogue: A venue that cannot show the booking can still cancel it
after: a guest names a booking
turns:
  - continue: {change: cancel}
    stubs: {look_up: {$fails: unavailable}}
    shows: cancelConfirmed
  - continue: {cancelConfirmed: true}
    stubs: {cancel: {}}
    ends: cancelled
---
dialogue: A guest stays a night longer, at a price seen first
after: a guest names a booking
turns:
  - continue: {change: modify}
    asks: [visit.checkIn, visit.checkOut, visit.guests]
  - continue: {visit: {checkIn: 2026-06-08, checkOut: 2026-06-11, guests: 2}}
    shows: changeConfirmed
    says: "£330"
  - continue: {changeConfirmed: true}
    inputs: {modify: {price: {total: 33000}}}
    ends: modified
---
dialogue: A price that moves before the yes is shown again
after: a guest names a booking
turns:
  - continue: {change: modify, visit: {checkIn: 2026-06-08, checkOut: 2026-06-11, guests: 2}}
    shows: changeConfirmed
  - continue: {changeConfirmed: true}
    stubs:
      modify: {$refuses: {visit: The price has changed.}}
      price_change: {price: {total: 35000, currency: GBP}}
    shows: changeConfirmed
    says: "£350"
---
dialogue: New dates keep to the inn's limits
after: a guest names a booking
turns:
  - continue: {change: modify, visit.checkIn: 2026-05-31}
    rejected: {visit.checkIn: invalid}
  - continue: {visit.checkIn: 2028-06-01}
    rejected: {visit.checkIn: invalid}
  - continue: {visit.checkIn: 2026-06-08, visit.checkOut: 2026-06-07}
    rejected: {visit.checkOut: invalid}
  - continue: {visit.checkOut: 2026-06-23}
    rejected: {visit.checkOut: invalid}
