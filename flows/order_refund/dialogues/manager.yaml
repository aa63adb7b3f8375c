opening: a large refund
after: signed in
stubs: {read_order: {payment: {id: pay-2, amount: 34900, currency: EUR}}}
turns:
  - start: {order: A-1077, reason: damaged}
  - continue: {confirmed: true}
    ran: []
    waits: approval
---
dialogue: A refund above 100 euros is sent once a manager agrees
after: a large refund
turns:
  - continue: {approval: done}
    rejected: {approval: read_only}
    inbox: {data: {customerId: c-1001, amount: 34900}}
  - decide: done
    inputs: {send_refund: {amount: 34900}}
    waits: refund_settled
---
dialogue: A manager may refuse
after: a large refund
turns:
  - decide: refused
    ran: []
    ends: declined
