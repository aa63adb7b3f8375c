opening: signed in
real: true
turns:
  - start: {account: {member: "100200", pin: "1357"}}
---
dialogue: One adult books one flight
after: signed in
turns:
  - continue: {legs.0: {start: Arvik, end: Arvik, day: 2026-06-01}}
    rejected: {legs.0.end: invalid, legs.0.day: invalid}
  - continue: {legs.0: {end: Brenna, day: 2026-06-10, flight: L1-Arvik-Brenna-2026-06-10}, anotherLeg: false, cabin: basic}
  - continue: {passengers: [{name: Ann Alder, birthDate: 1984-03-09, bags: 1}], anotherPassenger: false}
    says: The trip costs €90.
  - continue: {payments: [{kind: card, amount: 9000}], anotherPayment: false}
  - continue: {confirmed: true}
    ends: booked
---
dialogue: A broken rule costs no flight, passenger or payment
after: signed in
turns:
  - continue:
      legs:
        - {start: Arvik, end: Brenna, day: 2026-06-10, flight: L1-Arvik-Brenna-2026-06-10}
        - {start: Corva, end: Arvik, day: 2026-06-10, flight: L2-Corva-Arvik-2026-06-10}
      anotherLeg: false
    says: Each flight must leave from where the one before it lands.
  - reset: {legs.1: {start: Brenna, end: Corva, flight: L2-Brenna-Corva-2026-06-10}}
    says: at least 45 minutes
  - reset: {legs.1.flight: L3-Brenna-Corva-2026-06-10}
    asks: cabin
  - continue: {cabin: economy, passengers: [{name: Bo Alder, birthDate: 2015-11-21, bags: 0}], anotherPassenger: false}
    says: An adult must travel too.
  - reset: {passengers.1: {name: Ann Alder, birthDate: 1984-03-09, bags: 3}}
    state: {freeBags: 2, fares: 54000, bagFees: 4000, total: 58000}
  - continue:
      payments:
        - {kind: gift_card, amount: 5000}
        - {kind: gift_card, amount: 5000}
        - {kind: gift_card, amount: 5000}
        - {kind: gift_card, amount: 42900}
      anotherPayment: false
    says: Use at most three gift cards.
  - reset: {payments.3.kind: card}
    says: The payments must add up to €580.
  - reset: {payments.3.amount: 43000}
    shows: confirmed
  - continue: {confirmed: true}
    inputs: {book: {flights: [L1-Arvik-Brenna-2026-06-10, L3-Brenna-Corva-2026-06-10], paid: 58000}}
    ends: booked
---
dialogue: A person takes over
after: signed in
turns:
  - continue:
    exit: human
  - continue: {support.phone: +44 7700 900123}
    ends: handed_over
---
dialogue: Three wrong PINs end it
real: true
turns:
  - start: {account.member: "100200", account.pin: "1111"}
    says: do not match
  - continue: {account.pin: "2222"}
  - continue: {account.pin: "3333"}
    ends: not_signed_in
