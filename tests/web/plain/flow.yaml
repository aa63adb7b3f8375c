# No labels, formats or texts: nothing here is meant for a screen.
flow: repair
fields:
  kind: {enum: [bike, scooter], question: "What needs repairing?"}
  age: {type: number, minimum: 0, question: "How many years old is it?"}
  owner:
    fields:
      name: {question: "Whose is it?"}
  frame: {pattern: '^[0-9]{4}$', resets_with: [kind], question: "Which frame number has {owner.name} noted?"}
  booked: {type: boolean}
steps:
  - ask: kind
  - ask: [age, owner.name]
  - ask: frame
  - {confirm: booked, show: [kind, age, owner, frame]}
  - {end: received, result: [frame, age]}
