opening: signed in
real: true
turns:
  - start: {account: {member: "100200", pin: "1357"}}
---
dialogue: The chosen row is the result
after: signed in
turns:
  - continue: {reference: "LARK03, Corva to Arvik"}
    result: {booking: {reference: LARK03, delay: 200}, tier: silver}
---
dialogue: A member without bookings is told so
real: true
turns:
  - start: {account.member: "100300", account.pin: "1357"}
    says: You have no booking with us.
    ends: not_found
---
dialogue: Three wrong PINs end it
real: true
turns:
  - start: {account.member: "100200", account.pin: "1111"}
    says: do not match
  - continue: {account.pin: "2222"}
  - continue: {account.pin: "3333"}
    ends: not_found
