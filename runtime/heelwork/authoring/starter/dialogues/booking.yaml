# yaml-language-server: $schema=../.schemas/dialogue.json
dialogue: A party that shrinks loses its menu, and books what it was shown last
now: 2026-06-01
stubs:
  reserve: {reference: A1}
turns:
  - start: {guests: 8, day: 2026-06-05}
    asks: menu
  - continue: {menu: fish}
    shows: confirmed
  - reset: {guests: 4}
    cleared: [menu]
    shows: confirmed
  - continue: {confirmed: true}
    inputs: {reserve: {guests: 4, menu: null}}
    ends: booked
---
dialogue: A day that cannot be booked is asked for again, in the user's language
now: 2026-06-01
real: true
turns:
  - start: {locale: sv, guests: 2, day: 2026-05-31}
    rejected: {day: invalid}
    asks: day
  - continue: {day: 2026-06-08}
    shows: confirmed
  - continue: {confirmed: true}
    says: Vi har stängt på måndagar.
    asks: day
