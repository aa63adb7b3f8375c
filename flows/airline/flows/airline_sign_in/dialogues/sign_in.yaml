dialogue: The PIN proves the member, and is never repeated
real: true
turns:
  - start: {member: "100200", pin: "1357"}
    never_says: ["1357"]
    result: {member: "100200", tier: silver}
---
dialogue: Three wrong PINs end it
real: true
turns:
  - start: {member: "100200", pin: "1111"}
    says: do not match
  - continue: {pin: "2222"}
  - continue: {pin: "3333"}
    ends: locked_out
