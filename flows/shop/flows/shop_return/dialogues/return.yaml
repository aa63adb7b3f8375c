opening: signed in
real: true
turns:
  - start: {purchase.account.email: ann@example.com, purchase.account.code: "246810"}
    asks: [purchase.order]
---
opening: a summary
after: signed in
turns:
  - continue: {purchase.order: B-201, reason: damaged}
    shows: confirmed
---
dialogue: A return is booked after a yes
after: a summary
turns:
  - continue: {confirmed: true}
    inputs: {book_return: {order: B-201, reason: damaged}}
    ends: return_booked
---
dialogue: Another session has been quicker
after: a summary
stubs: {book_return: {$fails: duplicate}}
turns:
  - continue: {confirmed: true}
    ends: returned_before
---
dialogue: A no keeps the order
after: a summary
turns:
  - continue: {confirmed: false}
    ran: []
    ends: kept
---
dialogue: An order on its way cannot be touched
after: signed in
turns:
  - continue: {purchase.order: B-202}
    ends: not_delivered
---
dialogue: A person takes over, and is told which order it is about
after: signed in
turns:
  - continue: {purchase.order: B-201}
  - continue:
    exit: human
    asks: [support.message, support.replyTo]
  - continue: {support.message: Please call me., support.replyTo: ann@example.com}
    inputs: {support.open_ticket: {order: B-201, message: Please call me.}}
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
