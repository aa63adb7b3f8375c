dialogue: Drivers are asked for one by one
after: the back ends answer
turns:
  - start: {plate: ABC123, drivers.0.name: Ann}
    says: ["When was Ann born?"]
    asks: [drivers.0.birthDate, drivers.0.claims]
  - continue: {drivers.0.birthDate: 1980-04-02, drivers.0.claims: 0}
    asks: [anotherDriver]
  - continue: {anotherDriver: true}
    asks: [drivers.1.name]
  - continue: {drivers.1: {name: Bo, birthDate: 2010-01-15, claims: 0}}
    rejected: {drivers.1.birthDate: invalid}
    says: [at least 18]
  - continue: {drivers.1.birthDate: 2005-01-15}
    state: {drivers: [{riskClass: low}, {riskClass: standard}]}
  - continue: {anotherDriver: false}
    asks: [cover, addOns]
---
dialogue: A removed driver takes their risk class with them
after: the back ends answer
turns:
  - start:
      plate: ABC123
      drivers:
        - {name: Ann, birthDate: 1980-04-02, claims: 0}
        - {name: Bo, birthDate: 2005-01-15, claims: 3}
        - {name: Cy, birthDate: 1975-09-30, claims: 1}
  - reset:
    forget: [drivers.1]
    ran: []
    state: {drivers: [{name: Ann, riskClass: low}, {name: Cy, riskClass: standard}]}
---
dialogue: There is no room for a fifth driver
after: the back ends answer
turns:
  - start:
      plate: ABC123
      drivers:
        - {name: Ann, birthDate: 1980-04-02, claims: 0}
        - {name: Bo, birthDate: 2005-01-15, claims: 0}
        - {name: Cy, birthDate: 1975-09-30, claims: 0}
        - {name: Di, birthDate: 1990-12-24, claims: 0}
    asks: [cover, addOns]
  - continue: {drivers.4.name: Ed}
    rejected: {drivers: invalid}
    asks: [cover, addOns]
---
dialogue: A year that cannot be is refused
after: the back ends answer
turns:
  - start: {plate: ABC123, car.year: 2099, drivers.0: {name: Ann, birthDate: 0021-04-02}}
    rejected: {car.year: invalid, drivers.0.birthDate: invalid}
    says: [That year is still to come., That is too long ago.]
