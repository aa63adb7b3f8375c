# The venue's answers are stubs. What the guest is told is worked out from record.json, for real.
opening: the inn
now: 2026-06-01
stubs:
  assess_fit: {assessed: []}
  check_availability:
    offered:
      - {value: garden, label: Garden Room}
      - {value: loft, label: Hayloft}
      - {value: mill, label: Mill Suite}
  get_rates: {price: {total: 22000, currency: GBP}}
  book: {reference: K7Q2M9XWAB}
---
opening: a walker has chosen the Garden Room
after: the inn
turns:
  - start:
      plans: [walking-holiday]
      visit: {checkIn: 2026-06-08, checkOut: 2026-06-10, guests: 2}
      unit: garden
    asks: [guest.name, guest.email]
