flow: account
title: Your account
fields:
  customerId: {from: host}
  topic: {question: "What is it about, {customerId}?"}
steps:
  - ask: topic
  - end: noted
