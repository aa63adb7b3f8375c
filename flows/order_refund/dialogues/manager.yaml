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
---
dialogue: The shop hears of a manager who is late
after: a large refund
turns:
  - later: 1d
    events: [session.overdue]
    waits: approval
---
dialogue: An approved refund is sent when the provider is back
after: a large refund
stubs: {send_refund: [{$fails: 503}, {$fails: 503}, {id: R-1}]}
turns:
  - decide: done
    error: backend_failed
  - later: 1m
    ran: [send_refund, send_refund]
    waits: refund_settled
---
dialogue: The shop hears of an approved refund that cannot be sent
after: a large refund
stubs: {send_refund: {$fails: 503}}
turns:
  - decide: done
    error: backend_failed
  - later: 4d
    events: [session.stuck]
    error: backend_failed
