opening: a provisional booking
after: all but the yes
stubs: {book: {data: {reference: B-1, provisional: true}}}
turns:
  - continue: {confirmed: true}
    waits: doctor_accepted
---
dialogue: The doctor accepts a provisional booking
after: a provisional booking
turns:
  - later: 1h
    event: doctor_accepted
    ends: booked
---
dialogue: Reception settles a booking that no doctor has accepted
after: a provisional booking
turns:
  - later: 2h
    events: [session.waiting]
    waits: reception
  - later: 4h
    events: [session.overdue]
  - decide: done
    ends: booked
---
dialogue: Reception may turn it down
after: a provisional booking
turns:
  - later: 2h
  - decide: refused
    ends: refused
