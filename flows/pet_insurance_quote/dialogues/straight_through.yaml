dialogue: A Swedish dog's owner answers each question in turn, and takes the usual cover
after: the example insurer
demonstrates: [pet-insurance-quote]
turns:
  - start:
    asks: country
    offers: {country: [SWE, FRA, GER, OTHER]}
    says: Which country do you live in?
    state: {locale: en}
  - continue: {country: SWE}
    asks: [animalType, petName, isMixedBreed, isCurrentlyInsured]
    offers: {animalType: [dog, cat], isCurrentlyInsured: [yes, no]}
  - continue: {animalType: dog, petName: Bosse, isMixedBreed: false, isCurrentlyInsured: no}
    asks: breed
    says: What breed is Bosse?
  - continue: {breed: labbe}
    ran: [look_up_breed]
    state: {breedId: DogBreed-labrador-retriever}
    asks: [gender, isNeutered, birthDate]
    offers: {gender: [male, female]}
  - continue: {gender: male, isNeutered: false, birthDate: 2021-04-03}
    asks: municipality
  - continue: {municipality: Uppsala}
    ran: []
    shows: confirmed
    data: &bosse
      country: SWE
      animalType: dog
      petName: Bosse
      isCurrentlyInsured: no
      isMixedBreed: false
      breed: labbe
      breedId: DogBreed-labrador-retriever
      gender: male
      isNeutered: false
      birthDate: 2021-04-03
      municipality: Uppsala
  - continue: {confirmed: true}
    ran: [create_draft, price_draft]
    inputs: {create_draft: *bosse}
    shows: show_pricing
    data: &cover {currency: SEK, copay: 0.25, deductible: 350000, limit: 6000000}
  - continue: {pricingAction: done}
    ran: []
    ends: quoted
    result: *cover
    says: The quote for Bosse is ready
---
dialogue: A German dog of unknown breeds is weighed and measured, and liability cover asks about its owner
after: the example insurer
turns:
  - start: {country: GER, animalType: dog, petName: Rex, isMixedBreed: true, isCurrentlyInsured: yes}
    asks: [insuranceType, mixedBreed.knowsBreeds]
    offers: {insuranceType: [health, liability]}
  - continue: {insuranceType: liability, mixedBreed.knowsBreeds: false}
    asks: [mixedBreed.weight, mixedBreed.height]
    offers:
      mixedBreed.weight: [weight_0_10, weight_10_20, weight_20_30, weight_30_plus]
      mixedBreed.height: [height_0_45, height_45_plus]
  - continue: {mixedBreed: {weight: weight_20_30, height: height_45_plus}}
    ran: []
    asks: [gender, isNeutered, birthDate]
  - continue: {gender: male, isNeutered: true, birthDate: 2019-09-14}
    asks: [municipality, municipalityCode, ownerBirthdate]
  - continue: {municipality: Dresden, municipalityCode: 01067, ownerBirthdate: 1984-02-29}
    shows: confirmed
    data: &rex
      insuranceType: liability
      mixedBreed: {knowsBreeds: false, weight: weight_20_30, height: height_45_plus}
      ownerBirthdate: 1984-02-29
      municipalityCode: 01067
  - continue: {confirmed: true}
    inputs: {create_draft: *rex}
    data: {currency: EUR, copay: 0.2, deductible: 0, limit: 100000}
---
dialogue: A German cat gets health cover without being asked, and is neither weighed nor measured
after: the example insurer
turns:
  - start: {country: GER, animalType: cat, petName: Mieze, isMixedBreed: true, isCurrentlyInsured: no}
    asks: mixedBreed.knowsBreeds
    state: {insuranceType: health}
  - continue: {mixedBreed.knowsBreeds: false}
    asks: [gender, isNeutered, birthDate, indoorOutdoor]
    offers: {indoorOutdoor: [indoor, outdoor]}
  - continue: {gender: female, isNeutered: true, birthDate: 2022-05-05, indoorOutdoor: indoor}
    asks: [municipality, municipalityCode]
  - continue: {municipality: Bonn, municipalityCode: 53111}
    data: {insuranceType: health, indoorOutdoor: indoor}
---
dialogue: Of a mix whose breeds are known, one breed is enough
after: the example insurer
turns:
  - start: {country: GER, insuranceType: health, animalType: dog, petName: Bella, isMixedBreed: true, isCurrentlyInsured: no}
    asks: mixedBreed.knowsBreeds
  - continue: {mixedBreed.knowsBreeds: true}
    asks: mixedBreed.breed1
  - continue: {mixedBreed.breed1: Labrador}
    ran: [look_up_mix]
    state: {mixedBreed: {breed1Id: DogBreed-labrador-retriever, breed2Id: null}}
    asks: [gender, isNeutered, birthDate]
---
dialogue: Outside Germany, a dog of unknown breeds is not measured
after: the example insurer
turns:
  - start: {country: FRA, animalType: dog, petName: Filou, isMixedBreed: true, isCurrentlyInsured: no}
    asks: mixedBreed.knowsBreeds
  - continue: {mixedBreed.knowsBreeds: false}
    asks: [gender, isNeutered, birthDate]
---
dialogue: Someone who lives elsewhere is told so at once
turns:
  - start: {country: OTHER}
    ran: []
    ends: unsupported_country
    says: Sweden, France and Germany
    state: {copay: null, deductible: null, limit: null}
