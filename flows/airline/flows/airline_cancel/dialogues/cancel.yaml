opening: signed in
real: true
turns:
  - start: {trip.account: {member: "100200", pin: "1357"}}
---
opening: booked 23 hours ago
real: true
stubs:
  trip.list_bookings:
    bookings: [{reference: LARK09, route: Arvik to Corva, booked: "2026-05-31T13:00:00Z", cabin: economy, paid: 24301, status: booked}]
  cancel_booking: {}
turns:
  - start: {trip.account: {member: "100200", pin: "1357"}}
---
dialogue: Within 24 hours all is refunded, and the offer stands while the user thinks
after: booked 23 hours ago
turns:
  - continue: {trip.reference: LARK09}
    data: {refund: 24301}
  - later: 2h
    continue: {confirmed: true}
    inputs: {cancel_booking: {refund: 24301}}
    ends: booking_cancelled
---
dialogue: After 24 hours the cabin decides
after: booked 23 hours ago
turns:
  - later: 2h
    continue: {trip.reference: LARK09}
    data: {refund: 12150}
  - continue: {confirmed: false}
    ends: kept
---
dialogue: A trip that has been flown stays as it was
after: signed in
turns:
  - continue: {trip.reference: LARK03}
    ends: too_late
---
dialogue: A person takes over
after: signed in
turns:
  - continue:
    exit: human
  - continue: {support.phone: +44 7700 900123}
    ends: handed_over
---
dialogue: A member without bookings is told so
real: true
turns:
  - start: {trip.account.member: "100300", trip.account.pin: "1357"}
    says: You have no booking with us.
    ends: not_found
---
dialogue: Three wrong PINs end it
real: true
turns:
  - start: {trip.account.member: "100200", trip.account.pin: "1111"}
    says: do not match
  - continue: {trip.account.pin: "2222"}
  - continue: {trip.account.pin: "3333"}
    ends: not_found
