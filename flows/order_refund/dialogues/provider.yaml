opening: a small refund is sent
after: signed in
turns:
  - start: {order: A-1042, reason: changed_mind}
  - continue: {confirmed: true}
    ran: [send_refund]
    waits: refund_settled
---
dialogue: The provider pays, and says so twice
after: a small refund is sent
demonstrates: [order-refund]
turns:
  - reset: {amount: 700}
    rejected: {amount: locked}
  - later: 1d
    event: refund_settled
    with: {status: paid}
    ends: refunded
    result: {refundId: R-1, amount: 1450}
  - event: refund_settled
    with: {status: paid}
    ran: []
    ends: refunded
---
dialogue: The provider cannot pay
after: a small refund is sent
turns:
  - event: refund_settled
    with: {status: failed}
    ends: payment_failed
---
dialogue: The provider never answers
after: a small refund is sent
turns:
  - later: 3d
    ran: []
    events: [session.completed]
    ends: delayed
---
dialogue: A refund that may have been sent is never called a duplicate
after: signed in
stubs: {send_refund: [{$fails: timeout}, {$fails: 409}]}
turns:
  - start: {order: A-1042, reason: damaged}
  - continue: {confirmed: true}
    error: backend_failed
  - continue:
    stubs: {send_refund: {id: R-1}}
    waits: refund_settled
