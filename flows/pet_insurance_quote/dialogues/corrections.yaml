dialogue: Another country has its own town, postcode and price options
after: a Swedish dog's price
turns:
  - continue: {limit: 9000000}
    ran: [price_draft]
  - reset: {country: FRA}
    cleared: [municipality, confirmed, draftId, quoteUrl, limit, price, currency]
    state: {petName: Bosse, breedId: DogBreed-labrador-retriever, limit: 100000}
    asks: [municipality, municipalityCode]
  - continue: {municipality: Lyon, municipalityCode: 69001}
    shows: confirmed
  - reset: {country: GER}
    cleared: [municipality, municipalityCode, breedId, breedMatch]
    asks: insuranceType
---
dialogue: A dog that turns out to be a cat needs its breed again
after: a Swedish dog's summary
turns:
  - reset: {animalType: cat}
    cleared: [breed, breedId, breedMatch]
    ran: []
    asks: breed
  - continue: {breed: Maine Coon}
    state: {breedId: CatBreed-maine-coon}
    asks: indoorOutdoor
---
dialogue: A cat that turns out to be a dog loses the breeds of its mix
after: a French cat's summary
turns:
  - reset: {animalType: dog}
    cleared:
      - mixedBreed.breed1
      - mixedBreed.breed2
      - mixMatches
      - mixedBreed.breed1Id
      - mixedBreed.breed2Id
      - indoorOutdoor
    ran: []
    state: {mixedBreed.breed2: null}
    asks: mixedBreed.breed1
---
dialogue: A pedigree that turns out to be a mix loses its breed, and the other way round
after: a Swedish dog's summary
turns:
  - reset: {isMixedBreed: true}
    cleared: [breed, breedId, breedMatch]
    asks: mixedBreed.knowsBreeds
  - continue: {mixedBreed: {knowsBreeds: true, breed1: Labrador, breed2: German Shepherd}}
    shows: confirmed
  - reset: {mixedBreed.knowsBreeds: false}
    cleared: [mixedBreed.breed1, mixedBreed.breed2, mixedBreed.breed1Id, mixedBreed.breed2Id, mixMatches]
    shows: confirmed
  - reset: {isMixedBreed: false}
    cleared: [mixedBreed.knowsBreeds]
    asks: breed
---
dialogue: Health cover drops the owner's date of birth, and a cat drops the dog's size
after: a German dog's summary
turns:
  - reset: {insuranceType: health}
    cleared: [ownerBirthdate]
    shows: confirmed
  - reset: {animalType: cat, mixedBreed.knowsBreeds: true}
    cleared: [mixedBreed.weight, mixedBreed.height]
    asks: mixedBreed.breed1
---
dialogue: A no to the summary asks what to change, and makes no draft
after: a Swedish dog's summary
turns:
  - continue: {confirmed: false}
    ran: []
    shows: confirmed
    says: What would you like to change?
  - reset: {petName: Basse}
    ran: []
    data: {petName: Basse}
---
dialogue: A change after the yes is confirmed again, and makes a new draft
after: a Swedish dog's price
turns:
  - reset: {isNeutered: true}
    ran: []
    cleared: [confirmed, draftId, quoteUrl, price, currency]
    shows: confirmed
  - continue: {confirmed: true}
    ran: [create_draft, price_draft]
---
dialogue: Other price options price the same draft again
after: a Swedish dog's price
turns:
  - continue: {pricingAction: adjust, copay: 15%, deductible: 0, limit: 16000000}
    ran: [price_draft]
    inputs: {price_draft: {copay: 0.15, deductible: 0, limit: 16000000}}
    shows: pricingAction
  - continue: {pricingAction: adjust}
    ran: []
    shows: pricingAction
  - continue: {pricingAction: done, deductible: 190000}
    rejected: {pricingAction: stale}
    shows: pricingAction
  - continue: {pricingAction: done}
    result: {deductible: 190000}
---
dialogue: A finished quote is reopened by a reset, and by nothing else
after: a Swedish dog's price
turns:
  - continue: {pricingAction: done}
    ends: quoted
  - continue: {limit: 3000000}
    error: completed
  - reset: {limit: 3000000}
    ran: [price_draft]
    shows: pricingAction
