opening: signed in
real: true
turns:
  - start: {trip.account: {member: "100200", pin: "1357"}}
---
dialogue: A long delay gives a voucher by card and passenger
after: signed in
turns:
  - continue: {trip.reference: LARK03}
    result: {worth: 15000}
---
dialogue: A trip is compensated once
after: signed in
stubs: {issue_voucher: {$fails: duplicate}}
turns:
  - continue: {trip.reference: LARK03}
    ends: compensated_before
---
dialogue: A trip that was on time gives none
after: signed in
turns:
  - continue: {trip.reference: LARK01}
    ends: not_late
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
