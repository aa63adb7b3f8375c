opening: signed in
real: true
turns:
  - start: {purchase.account.email: ann@example.com, purchase.account.code: "246810"}
    asks: [purchase.order]
---
dialogue: The shop gets the address as it was corrected
after: signed in
turns:
  - continue: {purchase.order: B-203, address: {street: 1 Heron Way, postcode: "11122", town: Eastby}}
  - reset: {address.street: 7 Heron Way}
    shows: confirmed
  - continue: {confirmed: true}
    inputs: {change_address: {order: B-203, address: {street: 7 Heron Way}}}
    ends: address_changed
---
dialogue: An order on its way cannot be touched
after: signed in
turns:
  - continue: {purchase.order: B-202}
    ends: too_late
---
dialogue: A person takes over, and is told which order it is about
after: signed in
turns:
  - continue: {purchase.order: B-203}
  - continue:
    exit: human
    asks: [support.message, support.replyTo]
  - continue: {support.message: Please call me., support.replyTo: ann@example.com}
    inputs: {support.open_ticket: {order: B-203, message: Please call me.}}
    ends: handed_over
---
dialogue: Three wrong codes end it
real: true
turns:
  - start: {purchase.account.email: ann@example.com, purchase.account.code: "111111"}
    says: [That code is not right.]
  - continue: {purchase.account.code: "222222"}
    asks: [purchase.account.code]
  - continue: {purchase.account.code: "333333"}
    ends: no_order
---
dialogue: A customer without orders is told so
real: true
turns:
  - start: {purchase.account.email: bo@example.com, purchase.account.code: "246810"}
    says: [You have no orders with us.]
    ends: no_order
