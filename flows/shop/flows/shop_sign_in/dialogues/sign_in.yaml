dialogue: The code proves the address, and is never repeated
real: true
turns:
  - start: {email: ann@example.com}
    ran: [send_code]
    asks: [code]
  - continue: {code: "246810"}
    never_says: ["246810"]
    result: {customerId: c-1}
    ends: signed_in
---
dialogue: Three wrong codes end it
real: true
turns:
  - start: {email: ann@example.com, code: "111111"}
    says: [That code is not right.]
  - continue: {code: "222222"}
    asks: [code]
  - continue: {code: "333333"}
    ends: locked_out
