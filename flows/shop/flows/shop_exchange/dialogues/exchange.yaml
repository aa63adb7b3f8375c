opening: signed in
real: true
turns:
  - start: {purchase.account.email: ann@example.com, purchase.account.code: "246810"}
    asks: [purchase.order]
---
opening: a size is held
after: signed in
turns:
  - continue: {purchase.order: B-201, size: L}
    ran: [purchase.read_order, list_sizes, hold_size]
    shows: confirmed
---
dialogue: The hold follows a correction, and a yes books it
after: a size is held
turns:
  - reset: {size: S}
    inputs: {hold_size: {size: S}}
  - continue: {confirmed: true}
    result: {size: S}
    ends: exchange_booked
---
dialogue: A cancel releases the hold
after: a size is held
turns:
  - continue:
    exit: cancel
    ran: [release]
    ends: called_off
---
dialogue: So does a no
after: a size is held
turns:
  - continue: {confirmed: false}
    ran: [release]
    ends: called_off
---
dialogue: So does finding that another session has been quicker
after: a size is held
stubs: {book_exchange: {$fails: duplicate}}
turns:
  - continue: {confirmed: true}
    ran: [book_exchange, release]
    ends: called_off
---
dialogue: An early cancel has nothing to release
after: signed in
turns:
  - continue:
    exit: cancel
    ran: []
    ends: called_off
---
dialogue: No other size is in stock
after: signed in
stubs: {list_sizes: {sizes: []}}
turns:
  - continue: {purchase.order: B-201}
    ends: sold_out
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
