opening: a code is sent
after: the clinic answers
turns:
  - start: {visit: check_up, day: 2026-06-02, slot: s1, patientName: Ann Lee, note: I use a wheelchair, phone: 07700 900123}
    rejected: {phone: invalid}
    asks: [phone]
  - continue: {phone: 0044 (0)7700 900123}
    ran: [send_code]
    says: ["+447700900123"]
    asks: [code]
---
dialogue: A new code can be asked for, twice
after: a code is sent
turns:
  - continue:
    skip: [code]
    pause: current
    ran: [send_code]
    says: [a new code]
    asks: [code]
  - continue:
    skip: [code]
    pause: current
    ran: [send_code]
    asks: [code]
  - continue:
    skip: [code]
    pause: current
    ran: []
    ends: not_verified
---
dialogue: Three wrong codes end it, whatever is reset between them
after: a code is sent
stubs: {check_code: {$refuses: {code: That is not the code that we sent.}}}
turns:
  - continue: {code: "000001"}
    rejected: {code: invalid}
    asks: [code]
  - reset: {phone: +44 7700 900456}
    ran: [send_code]
  - continue: {code: "000002"}
    asks: [code]
  - continue: {code: "000003"}
    ends: not_verified
  - reset: {code: "123456"}
    ran: []
    rejected: {code: locked}
    ends: not_verified
---
dialogue: Another number needs another code
after: a code is sent
turns:
  - continue: {code: "123456"}
    never_says: ["123456", wheelchair]
    shows: confirmed
  - reset: {phone: +44 7700 900456}
    ran: [send_code]
    asks: [code]
