opening: the back ends answer
stubs:
  look_up_car: {vehicle: {make: Volvo, model: V60, registration: {year: 2019}}}
  quote: {id: Q-1, premium: {monthly: 5600}}
  issue_policy: {number: P-1}
---
dialogue: The plate fills in the car, and the user may correct it
after: the back ends answer
turns:
  - start:
    asks: [plate]
  - continue: {plate: abc 123}
    inputs: {look_up_car: {plate: ABC123}}
    state: {car: {make: Volvo, model: V60, year: 2019}}
    asks: [drivers.0.name]
  - reset: {car.model: V60 Cross Country}
    ran: []
    state: {car: {make: Volvo, model: V60 Cross Country}}
  - reset: {plate: EV2024}
    stubs: {look_up_car: {vehicle: {make: Kia, model: Niro, registration: {year: 2024}}}}
    state: {car: {make: Kia, model: Niro, year: 2024}}
    cleared: [car.model]
---
dialogue: A car that the registry does not know is asked for
after: the back ends answer
stubs: {look_up_car: {$fails: 404}}
turns:
  - start: {plate: NEW1}
    says: [no car with the plate NEW1]
    asks: [car.make, car.model, car.year]
---
dialogue: A registry outage does not stop the quote
after: the back ends answer
stubs: {look_up_car: {$fails: 503}}
turns:
  - start: {plate: ABC123}
    says: [registry is not answering]
    asks: [car.make, car.model, car.year]
  - continue: {car: {make: Volvo, model: V60, year: 2019}}
    ran: []
    never_says: [registry]
    asks: [drivers.0.name]
