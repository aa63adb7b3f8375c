# The registry and the insurer are examples (example.py): their cars and prices are invented.
# REGISTRY_URL and INSURER_URL point the flow at real ones.
flow: car_insurance_quote
title: Car insurance quote
description: Quote and take out insurance for a car and up to four drivers, from an example insurer.
capabilities: [car-insurance-quote]

fields:
  plate:
    parse: tidy_plate
    pattern: '^[A-Z0-9]{2,8}$'
    label: Number plate
    question: What is the car's number plate? (The example registry knows ABC123.)
  registered:
    fields:
      make: {}
      model: {}
      year: {type: integer}
  car:
    resets_with: [plate]
    fields:
      make:
        default_from: registered.make
        maxLength: 40
        label: Make
        question: What make is the car?
      model:
        default_from: registered.model
        maxLength: 40
        label: Model
        question: Which model is it?
      year:
        default_from: registered.year
        type: integer
        minimum: 1950
        maximum: 2100
        # The whole years since the year 1, and one more, are this year.
        check: {that: "car.year <= years('0001-01-01', today) + 1", message: That year is still to come.}
        label: First registered
        question: In which year was it first registered?

  drivers:
    type: array
    minItems: 1
    maxItems: 4
    hint: Everyone who will drive the car, the main driver first.
    fields:
      name:
        maxLength: 60
        label: Driver
        question: What is the driver's name?
      birthDate:
        format: date
        label: Date of birth
        question: When was {drivers.name} born?
        check:
          - {that: "years(drivers.birthDate, today) >= 18", message: A driver must be at least 18 years old.}
          - {that: "years(drivers.birthDate, today) <= 120", message: That is too long ago. Please check the year.}
      claims:
        type: integer
        minimum: 0
        maximum: 20
        label: Claims in five years
        question: How many claims has {drivers.name} made in the last five years?
      riskClass:
        # The classes are invented. Each claim is a point, and so is being under 25.
        value: >-
          {0: 'low', 1: 'standard', 2: 'standard', 3: 'high'}
          [min(3, drivers.claims + (years(drivers.birthDate, today) < 25))]
        enum: [low, standard, high]
        label: Risk class
        labels: {low: Low, standard: Standard, high: High}
  anotherDriver:
    label: Another driver
    question: Will anyone else drive the car?

  cover:
    enum: [liability, partial, full]
    label: Cover
    labels: {liability: Third party only, partial: "Third party, fire and theft", full: Comprehensive}
    question: Which cover would you like?
  addOns:
    items: {enum: [roadside, glass, courtesy_car]}
    uniqueItems: true
    label: Add-ons
    labels: {roadside: Roadside help, glass: Glass cover, courtesy_car: Courtesy car}
    question: Would you like any add-ons?
    hint: All that the user wants; an empty list for none.
  discountCode:
    optional: true
    maxLength: 20
    label: Discount code
    question: Do you have a discount code? (The example insurer takes WELCOME10.)

  quoteId:
    label: ""
  price:
    type: integer
    currency: EUR
    label: Price a month
  accepted:
    question: Do you want this insurance?
    hint: The user's answer to the offer.
  policyNumber:
    label: Policy number

steps:
  - ask: plate
  - id: look_up_car
    http: GET ${REGISTRY_URL:-example://registry}/vehicles/{plate}
    sets:
      registered.make: vehicle.make
      registered.model: vehicle.model
      registered.year: vehicle.registration.year
    pure: true
    timeout: 3
    on:
      404: {goto: describe_car, text: "The vehicle registry has no car with the plate {plate}."}
      failure: {goto: describe_car, text: "The vehicle registry is not answering, so we need the details from you."}
  - id: describe_car
    ask: car

  - each: drivers
    another: anotherDriver
    steps:
      - ask: drivers.name
      - ask: [drivers.birthDate, drivers.claims]

  - ask: [cover, addOns]
  - ask: discountCode
  - id: quote
    http: POST ${INSURER_URL:-example://insurer}/quotes
    headers: &insurer
      Authorization: Bearer ${INSURER_TOKEN:-example}
    with: [plate, car, drivers, cover, addOns, discountCode]
    sets: {quoteId: id, price: premium.monthly}
    pure: true
    expires: 30m
    on: {409: not_insurable}

  - confirm: accepted
    text: Here is our offer for your {car.make} {car.model}, from an example tariff.
    show: [plate, car, drivers, cover, addOns, discountCode, price]
  - id: issue_policy
    http: POST ${INSURER_URL:-example://insurer}/quotes/{quoteId}/policy
    headers: *insurer
    sets: {policyNumber: number}
    once: true
  - end: insured
    text: Policy {policyNumber} is yours, at {price} a month. It is only an example, and covers nothing.
    result: [policyNumber, price]

  - end: not_insurable
    success: false
    text: Sorry, we cannot insure this car with these drivers.
