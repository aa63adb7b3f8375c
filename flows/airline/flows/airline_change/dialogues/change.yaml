opening: signed in
real: true
turns:
  - start: {trip.account: {member: "100200", pin: "1357"}}
---
dialogue: One passenger's name is corrected, and a bag is added
after: signed in
turns:
  - continue: {trip.reference: LARK02}
    asks: passengers
    says: Bo Alder
  - reset: {passengers.1: {name: Cy Birch, birthDate: 1990-01-01}}
    says: the passengers must stay the same people
  - reset: {passengers.1: {name: Bosse Alder, birthDate: 2015-11-21}, passengers.0.bags: 0}
    says: Bags can be added, but not taken away.
  - reset: {passengers.0.bags: 2}
    data: {fee: 5000}
  - continue: {confirmed: true}
    result:
      passengers: [{name: Ann Alder, birthDate: 1984-03-09, bags: 2}, {name: Bosse Alder, birthDate: 2015-11-21, bags: 0}]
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
