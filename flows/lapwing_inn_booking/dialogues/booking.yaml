dialogue: A guest books a room
after: the inn
turns:
  - start:
    asks: [plans, visit.checkIn, visit.checkOut, visit.guests]
  - continue: {plans: [walking-holiday], visit: {checkIn: 2026-06-08, checkOut: 2026-06-10, guests: 2}}
    ran: [assess_fit, check_availability]
    offers: {unit: [garden, loft, mill]}
  - continue: {unit: Garden Room}
    ran: [find_weak_fit, get_rates]
    asks: [guest.name, guest.email]
  - continue: {guest: {name: Robin Ash, email: robin@example.com}}
    shows: confirmed
    says: ["£220", "Arrive from 16:00, leave by 10:30", no real booking is made]
  - continue: {confirmed: true}
    ran: [book]
    inputs: {book: {unit: garden, price: {total: 22000}}}
    ends: booked
    result: {reference: K7Q2M9XWAB}
  - reset: {unit: loft}
    rejected: {unit: locked}
    ran: []
---
dialogue: Dates outside the inn's limits are refused
after: the inn
turns:
  - start: {visit.checkIn: 2026-05-31}
    rejected: {visit.checkIn: invalid}
  - continue: {visit.checkIn: 2028-06-01}
    rejected: {visit.checkIn: invalid}
  - continue: {visit.checkIn: 2026-06-08, visit.checkOut: 2026-06-08}
    rejected: {visit.checkOut: invalid}
  - continue: {visit.checkOut: 2026-06-23}
    rejected: {visit.checkOut: invalid}
    says: at most 14 nights
---
dialogue: A room that goes before its rate is known leads back to the choice
after: a walker has chosen the Garden Room
turns:
  - reset: {visit.checkOut: 2026-06-11}
    stubs:
      get_rates: {$refuses: {unit: That is no longer free.}}
      check_availability: [{offered: [garden, mill]}, {offered: [mill]}]
    rejected: {unit: invalid}
    offers: {unit: [mill]}
---
dialogue: A room that goes between the rate and the yes leads back to the choice
after: a walker has chosen the Garden Room
turns:
  - continue: {guest: {name: Robin Ash, email: robin@example.com}}
    shows: confirmed
  - continue: {confirmed: true}
    stubs:
      book: {$refuses: {unit: That is no longer free.}}
      check_availability: {offered: [loft, mill]}
    rejected: {unit: invalid}
    offers: {unit: [loft, mill]}
    state: {reference: null, confirmed: null}
  - continue: {unit: mill}
    shows: confirmed
  - continue: {confirmed: true}
    stubs: {book: {reference: P4T8N3ZRCD}}
    inputs: {book: {unit: mill}}
    ends: booked
