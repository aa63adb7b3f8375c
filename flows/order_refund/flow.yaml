# The shop and the payment provider are examples (example.py): the orders are invented, and no money moves.
# SHOP_URL and PAYMENTS_URL point the flow at real ones.
flow: order_refund
title: Order refund
description: Refund one of a signed-in customer's orders at an example shop.
capabilities: [order-refund]
ttl: 14d

fields:
  customerId:
    from: host
    maxLength: 64
    label: Customer
  orders:
    type: array
  order:
    choices: orders
    label: Order
    question: Which order would you like a refund for?
  paid:
    type: integer
    minimum: 1
    currency: currency
    label: Paid
  currency:
    pattern: '^[A-Z]{3}$'
    label: ""
  paymentId:
    label: ""
  reason:
    enum: [damaged, wrong_item, changed_mind]
    resets_with: [order]
    label: Reason
    labels: {damaged: It arrived damaged, wrong_item: It is not what I ordered, changed_mind: I changed my mind}
    question: Why do you want a refund?
  amount:
    type: integer
    minimum: 1
    currency: currency
    default_from: paid
    resets_with: [order]
    label: Refund
    hint: In cents, and only if the user wants less than all of it back.
    check:
      - {that: amount <= paid, message: "A refund cannot be more than the {paid} that you paid."}
  confirmed:
    question: Shall we make this refund?
    hint: The user's answer to the summary.
  refundId:
    label: Reference
  settlement:
    enum: [paid, failed]
    label: ""

steps:
  - id: list_orders
    http: GET ${SHOP_URL:-example://shop}/customers/{customerId}/orders
    query: {status: "'delivered'"}
    sets: [orders]
    pure: true
  - ask: order
    on: {empty: nothing_to_refund}
  - id: read_order
    http: GET ${SHOP_URL:-example://shop}/customers/{customerId}/orders/{order}
    sets: {paid: payment.amount, currency: payment.currency, paymentId: payment.id}
    pure: true
  - ask: reason

  - confirm: confirmed
    text: Here is your refund.
    show: [order, reason, paid, amount, currency]
  - person: approval
    when: amount > 10000
    role: manager
    text: A manager must approve this refund of {amount}.
    show: [customerId, order, reason, paid, amount, currency]
    deadline: 1d
    outcomes: {done: Pay the refund, held: Hold, refused: Decline}
    on: {refused: declined}

  - id: send_refund
    http: POST ${PAYMENTS_URL:-example://payments}/payments/{paymentId}/refunds
    headers:
      Authorization: Bearer ${PAYMENTS_TOKEN:-example}
    # The provider needs the session's id to post its event.
    with: {amount: amount, currency: currency, reference: sessionId}
    sets: {refundId: id}
    once: true
    needs: {approval: amount > 10000}
    on: {409: already_refunded}
  - wait: refund_settled
    text: Refund {refundId} is with our payment provider, who usually answers within a day.
    sets: {settlement: status}
    timeout: 3d
    on: {timeout: delayed}
  - end: payment_failed
    success: false
    when: settlement == 'failed'
    text: The {amount} could not be paid back. Please contact the shop about {refundId}.
    result: &refund [refundId, amount, currency]
  - end: refunded
    text: "{amount} is on its way back to you. The reference is {refundId}."
    result: *refund

  - end: nothing_to_refund
    text: You have no delivered order to refund.
  - end: declined
    success: false
    text: Sorry, the manager did not approve this refund.
  - end: already_refunded
    text: This order has already had a refund.
  - end: delayed
    success: false
    text: Our payment provider has not answered in three days. Please contact the shop about {refundId}.
    result: *refund
