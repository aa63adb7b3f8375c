opening: the clinic answers
now: 2026-06-01
stubs:
  find_slots:
    data:
      free:
        - {value: s1, label: "09:00 with Dr Alder"}
        - {value: s2, label: "10:30 with Dr Alder"}
  send_code: [{data: {id: c1}}, {data: {id: c2}}, {data: {id: c3}}]
  check_code: {data: {proof: p1}}
  book: {data: {reference: B-1}}
---
dialogue: A time is chosen by its label
after: the clinic answers
turns:
  - start:
    asks: [visit]
  - continue: {visit: check_up, day: 2026-05-29}
    rejected: {day: invalid}
    asks: [day]
  - continue: {day: 2026-06-02}
    offers: {slot: [s1, s2]}
    says: ["09:00 with Dr Alder"]
  - continue: {slot: "10:30 with Dr Alder"}
    state: {slot: s2}
    asks: [patientName, note]
---
dialogue: A day without a free time is asked for again
after: the clinic answers
stubs: {find_slots: {data: {free: []}}}
turns:
  - start: {visit: check_up, day: 2026-06-06}
    says: ["no free time on June 6, 2026"]
    asks: [day]
---
opening: all but the yes
after: the clinic answers
turns:
  - start: {visit: check_up, day: 2026-06-02, slot: s1, patientName: Ann Lee, phone: +44 7700 900123}
    skip: [note]
    asks: [code]
  - continue: {code: "123456"}
    says: ["09:00 with Dr Alder"]
    shows: confirmed
---
dialogue: A confirmed time is booked
after: all but the yes
demonstrates: [appointment-booking]
turns:
  - continue: {confirmed: true}
    inputs: {book: {slot: s1, phone: "+447700900123", phoneProof: p1}}
    ends: booked
    result: {reference: B-1}
---
dialogue: A time that was taken meanwhile costs only that answer
after: all but the yes
turns:
  - continue: {confirmed: true}
    stubs:
      book: [{$fails: 409}, {data: {reference: B-2}}]
      find_slots: {data: {free: [{value: s2, label: "10:30 with Dr Alder"}]}}
    ran: [book, find_slots]
    says: [Someone has just taken that time]
    offers: {slot: [s2]}
  - continue: {slot: s2}
    ran: []
    shows: confirmed
  - continue: {confirmed: true}
    ends: booked
---
dialogue: When the day's last time was taken meanwhile, another day is asked for
after: all but the yes
turns:
  - continue: {confirmed: true}
    stubs:
      book: [{$fails: 409}, {data: {reference: B-2}}]
      find_slots: [{data: {free: []}}, {data: {free: [{value: s9, label: "15:30 with Dr Alder"}]}}]
    says: [Someone has just taken that time, "no free time on June 2, 2026"]
    asks: [day]
  - continue: {day: 2026-06-03, slot: s9}
    ran: [find_slots]
    shows: confirmed
  - continue: {confirmed: true}
    ends: booked
---
dialogue: An old list of times is fetched again before anything is booked
after: all but the yes
turns:
  - later: 10m
    continue: {confirmed: true}
    stubs: {find_slots: {data: {free: [{value: s2, label: "10:30 with Dr Alder"}]}}}
    ran: [find_slots]
    offers: {slot: [s2]}
