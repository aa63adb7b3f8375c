opening: signed in
real: true
turns:
  - start: {account.email: ann@example.com, account.code: "246810"}
    asks: [order]
---
dialogue: The customer chooses among their own orders
after: signed in
turns:
  - continue: {order: B-999, customerId: c-2}
    rejected: {order: invalid, customerId: read_only}
    offers: {order: [B-201, B-202, B-203]}
  - continue: {order: B-202}
    says: [is on its way]
    ends: found
---
dialogue: A person takes over
after: signed in
turns:
  - continue:
    exit: human
    asks: [support.message, support.replyTo]
  - continue: {support.message: Please call me., support.replyTo: ann@example.com}
    inputs: {support.open_ticket: {message: Please call me.}}
    ends: handed_over
---
dialogue: Three wrong codes end it
real: true
turns:
  - start: {account.email: ann@example.com, account.code: "111111"}
    says: [That code is not right.]
  - continue: {account.code: "222222"}
    asks: [account.code]
  - continue: {account.code: "333333"}
    ends: locked_out
---
dialogue: A customer without orders is told so
real: true
turns:
  - start: {account.email: bo@example.com, account.code: "246810"}
    says: [You have no orders with us.]
    ends: no_orders
