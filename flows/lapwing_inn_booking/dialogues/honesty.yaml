dialogue: A weak fit is acknowledged before booking
after: a walker has chosen the Garden Room
turns:
  - reset: {plans: [nightlife], guest: {name: Robin Ash, email: robin@example.com}}
    shows: acknowledged
    says: The taproom shuts at ten
  - continue: {confirmed: true}
    rejected: {confirmed: not_shown}
    shows: acknowledged
  - continue: {acknowledged: false}
    shows: acknowledged
  - continue: {acknowledged: true}
    shows: confirmed
---
dialogue: A room's own weak fit counts too
after: a walker has chosen the Garden Room
turns:
  - reset: {plans: [limited-mobility]}
    asks: [guest.name, guest.email]
  - reset: {unit: loft}
    shows: acknowledged
    says: a steep stair
---
dialogue: What the guest said at the start counts as a plan
after: the inn
turns:
  - start: {plans: [none-of-these], visit: {checkIn: 2026-06-08, checkOut: 2026-06-10, guests: 2}, unit: garden}
    intent: Somewhere with good nightlife
    shows: acknowledged
---
dialogue: A weak fit that matched nothing is still in the confirmation
after: a walker has chosen the Garden Room
turns:
  - continue: {guest: {name: Robin Ash, email: robin@example.com}}
    shows: confirmed
    says: "Less suited to: Nightlife"
---
dialogue: Old evidence carries its date
after: a walker has chosen the Garden Room
turns:
  - reset: {unit: mill, guest: {name: Robin Ash, email: robin@example.com}}
    shows: confirmed
    says: The suite has a step-free shower (last verified 2025-09-30)
---
dialogue: Undated evidence says so
after: a walker has chosen the Garden Room
turns:
  - continue: {guest: {name: Robin Ash, email: robin@example.com}}
    shows: confirmed
    says: Parking is free (undated)
---
dialogue: A safety claim under 0.8 carries a caveat
after: a walker has chosen the Garden Room
turns:
  - continue: {guest: {name: Robin Ash, email: robin@example.com}}
    shows: confirmed
    says: "ask before you rely on it: Breakfast can be made without nuts"
---
dialogue: Conflicting sources are both shown
after: a walker has chosen the Garden Room
turns:
  - continue: {guest: {name: Robin Ash, email: robin@example.com}}
    shows: confirmed
    says: ["Sources disagree: The rooms are quiet", "self report: The taproom shuts at ten", The weir is loud]
---
dialogue: An answer that its evidence contradicts is not quoted
after: a walker has chosen the Garden Room
turns:
  - reset: {plans: [bringing-a-dog, cycling-trip], guest: {name: Robin Ash, email: robin@example.com}}
    shows: confirmed
    says: ["Can my dog come? Yes", "A locked bicycle store: no"]
    never_says: locked away overnight
---
dialogue: Credentials and the DID are shown as unverified
after: a walker has chosen the Garden Room
turns:
  - continue: {guest: {name: Robin Ash, email: robin@example.com}}
    shows: confirmed
    says: ["unverified: Its identity as lapwing-inn.example", Hygiene Rating from wendle-council.example]
