# Every kind of control, and hardly a label: it must look right all the same.
flow: controls
fields:
  locale: {enum: [en, de], default: en}
  weight: {type: number, maximum: 30}
  budget: {type: integer, currency: EUR}
  share: {type: number, format: percent}
  day: {format: date}
  extras: {items: {enum: [wifi, parking, breakfast]}}
  tags: {items: {type: string}}
  address:
    properties: {street: {type: string}, floor: {type: integer}, lift: {type: boolean}}
    required: [street]
  hour: {enum: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24]}
  nickname: {optional: true}
  story: {optional: true, maxLength: 2000}
  pin: {private: true, pattern: '^[0-9]{4}$'}
  ok: {type: boolean}
steps:
  - ask: [weight, budget, share, day, extras, tags, address, hour, nickname]
  - ask: story
  - ask: pin
  - confirm: ok
    show: [weight, budget, share, day, extras, tags, address, hour, nickname, story, pin]
  - end: done
