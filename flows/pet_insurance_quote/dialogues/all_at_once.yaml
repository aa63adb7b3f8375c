dialogue: With everything said at the start, only the summary and the price are left
after: a Swedish dog's price
demonstrates: [pet-insurance-quote]
now: 2026-06-01
stubs:
  create_draft: &draft {draftId: d-1, quoteUrl: https://insurer.example/quotes/d-1}
turns:
  # 290 kr for a Swedish dog, times 1.15 for the breed, 1.4 for five years of age and 0.94 for the usual share.
  - continue: {pricingAction: done}
    ends: quoted
    result: {<<: *draft, price: 43889, currency: SEK}
---
dialogue: A mix is priced by both of its breeds, and a cat by where it lives
after: a French cat's summary
turns:
  - continue: {confirmed: true}
    inputs:
      create_draft: {indoorOutdoor: outdoor}
      price_draft:
        country: FRA
        animalType: cat
        birthDate: 2023-07-01
        indoorOutdoor: outdoor
        mixedBreed: {breed1Id: CatBreed-maine-coon, breed2Id: CatBreed-bengal}
    data: {currency: EUR, copay: 0.2, deductible: 0, limit: 100000}
---
dialogue: Liability cover is priced as such
after: a German dog's summary
now: 2026-06-01
turns:
  # 5.20 euros, times 0.9 for a mix, 1.15 and 1.1 for its size, and 1.48 for six years of age.
  - continue: {confirmed: true}
    inputs: {price_draft: {insuranceType: liability}}
    data: {price: 876}
---
dialogue: A yes that comes before the summary does not count
after: the example insurer
turns:
  - start: {country: SWE, confirmed: true}
    rejected: {confirmed: not_shown}
    asks: [animalType, petName, isMixedBreed, isCurrentlyInsured]
---
dialogue: An answer that comes before its question is held until it can be judged
after: the example insurer
turns:
  - start: {indoorOutdoor: indoor, municipalityCode: 75001}
    rejected: {}
    asks: country
  - continue: {country: FRA, animalType: cat}
    state: {indoorOutdoor: indoor, municipalityCode: "75001"}
