flow: payout
title: Payouts
fields:
  payee: {}
  limit: {type: integer, currency: EUR, default: 100000}
  amount: {type: integer, currency: EUR}
  motive: {default: not for the cashier}
  review:
    properties: {outcome: {enum: [done, changed, not_needed, held]}, remark: {type: string}}
    required: [outcome]
steps:
  - ask: [payee, amount]
  - person: approval
    role: cashier
    text: A cashier checks each payout of {amount}.
    show: [payee, amount, limit]
    record: review
    deadline: 2h
    outcomes: {done: Pay it, held: Wait, refused: Decline}
  - {call: pay, with: [payee, amount], once: true}
  - end: paid
