# Made by `heelwork bookable import`. The venue's answers are stubs.
---
dialogue: A guest changes a booking
demonstrates: [modify]
now: 2026-06-01
stubs:
  modify: {}
  price_change: {price: {total: 10000, currency: EUR}}
turns:
  - start:
      booking: {reference: R-1, email: robin@example.com}
      change: modify
      visit: {checkIn: 2026-06-01, checkOut: 2026-06-02, guests: 1}
    shows: changeConfirmed
  - continue: {changeConfirmed: true}
    ran: [modify]
    ends: modified
---
dialogue: A guest cancels a booking
demonstrates: [cancel]
now: 2026-06-01
stubs:
  cancel: {}
  look_up: {booked: {guests: 1}}
turns:
  - start:
      booking: {reference: R-1, email: robin@example.com}
      change: cancel
    shows: cancelConfirmed
  - continue: {cancelConfirmed: true}
    ran: [cancel]
    ends: cancelled
