flow: expense
title: Claim an expense
fields:
  purpose: {question: What was it for?}
  risk: {default: for the manager alone}
  review:
    properties: {account: {type: string, pattern: '^[0-9]{4}$'}, remark: {type: string}}
    required: [account]
steps:
  - ask: purpose
  - person: approval
    role: manager
    show: [purpose, risk]
    record: review
    deadline: 1h
  - end: paid
    result: [review]
