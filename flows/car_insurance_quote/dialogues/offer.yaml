opening: one driver
after: the back ends answer
turns:
  - start:
      plate: ABC123
      drivers: [{name: Ann, birthDate: 1980-04-02, claims: 0}]
      anotherDriver: false
      cover: full
    asks: [addOns]
---
dialogue: An accepted offer becomes a policy, and stays as it is
after: one driver
demonstrates: [car-insurance-quote]
turns:
  - continue: {addOns: [roadside, glass]}
    asks: [discountCode]
  - continue:
    skip: [discountCode]
    says: ["Roadside help, Glass cover", "€56"]
    shows: accepted
  - continue: {accepted: false}
    says: [What would you like to change]
  - reset: {addOns: []}
    inputs: {quote: {addOns: []}}
    shows: accepted
  - continue: {accepted: true}
    ran: [issue_policy]
    ends: insured
    result: {policyNumber: P-1, price: 5600}
  - reset: {cover: liability}
    rejected: {cover: locked}
---
dialogue: An unknown discount code is asked for again
after: one driver
turns:
  - continue: {addOns: [], discountCode: FREE}
    stubs: {quote: {$refuses: {discountCode: We do not know that code.}}}
    rejected: {discountCode: invalid}
    asks: [discountCode]
---
dialogue: A yes to an old price buys nothing at a new one
after: one driver
turns:
  - continue: {addOns: []}
    skip: [discountCode]
    data: {price: 5600}
  - later: 1h
    continue: {accepted: true}
    stubs: {quote: {id: Q-2, premium: {monthly: 5900}}}
    ran: [quote]
    rejected: {accepted: stale}
    data: {price: 5900}
---
dialogue: The insurer may decline
after: one driver
turns:
  - continue: {addOns: []}
    skip: [discountCode]
    stubs: {quote: {$fails: 409}}
    ends: not_insurable
