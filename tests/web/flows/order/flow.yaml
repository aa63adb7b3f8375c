flow: order
title: Order a cake
fields:
  flavour: {question: Which flavour?}
  stars: {type: integer, minimum: 1, maximum: 5}
  ok: {type: boolean}
  number: {label: Order number}
steps:
  - ask: flavour
  - widget: terms
    text: Cakes cannot be returned.
  - confirm: ok
    show: [flavour]
  - call: bake
    with: [flavour]
    sets: [number]
    once: true
  - widget: rating
    show: [flavour]
    field: stars
  - end: ordered
    result: [flavour, number, stars]
