opening: signed in
host: {customerId: c-1001}
stubs:
  list_orders:
    orders:
      - {value: A-1042, label: "Wool socks, order A-1042"}
      - {value: A-1077, label: "Espresso machine, order A-1077"}
  read_order: {payment: {id: pay-1, amount: 1450, currency: EUR}}
  send_refund: {id: R-1}
---
dialogue: The customer is who the host says, and the orders are theirs
after: signed in
turns:
  - start: {customerId: c-2002, order: B-7}
    inputs: {list_orders: {customerId: c-1001}}
    rejected: {customerId: read_only, order: invalid}
    offers: {order: [A-1042, A-1077]}
---
dialogue: A refund is all that was paid, or less
after: signed in
turns:
  - start: {order: A-1042}
    asks: [reason]
  - continue: {reason: damaged}
    data: {amount: 1450}
  - reset: {amount: 2000}
    rejected: {amount: invalid}
    says: [the €14.50 that you paid]
  - reset: {amount: 700}
    data: {amount: 700}
  - continue: {confirmed: false}
    ran: []
    shows: confirmed
---
dialogue: A customer without orders is told so
after: signed in
stubs: {list_orders: {orders: []}}
turns:
  - start:
    ends: nothing_to_refund
---
dialogue: An order is refunded once
after: signed in
stubs: {send_refund: {$fails: 409}}
turns:
  - start: {order: A-1042, reason: damaged}
  - continue: {confirmed: true}
    ends: already_refunded
