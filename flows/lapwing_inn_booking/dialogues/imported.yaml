# Made by `heelwork bookable import`. The venue's answers are stubs.
dialogue: A guest goes straight through
demonstrates: [assess-fit, check-availability, get-rates, book]
now: 2026-06-01
stubs:
  assess_fit: {assessed: []}
  check_availability: {offered: ["garden"]}
  get_rates: {price: {total: 10000, currency: EUR}}
  book: {reference: R-1}
turns:
  - start:
      plans: [none-of-these]
      visit: {checkIn: 2026-06-01, checkOut: 2026-06-02, guests: 1}
      unit: "garden"
      guest: {name: Robin Ash, email: robin@example.com}
    shows: confirmed
  - continue: {confirmed: true}
    ran: [book]
    ends: booked
