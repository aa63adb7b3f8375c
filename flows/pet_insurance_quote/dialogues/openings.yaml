# The example insurer's actions reach no network, so these dialogues let them all run.
opening: the example insurer
real: true
---
opening: a Swedish dog's summary
after: the example insurer
turns:
  - start:
      country: SWE
      animalType: dog
      petName: Bosse
      isCurrentlyInsured: no
      isMixedBreed: false
      breed: Labrador Retriever
      gender: male
      isNeutered: false
      birthDate: 2021-04-03
      municipality: Uppsala
    ran: [look_up_breed]
    shows: confirmed
---
opening: a Swedish dog's price
after: a Swedish dog's summary
turns:
  - continue: {confirmed: true}
    ran: [create_draft, price_draft]
    shows: pricingAction
---
opening: a German dog's summary
after: the example insurer
turns:
  - start:
      country: GER
      insuranceType: liability
      animalType: dog
      petName: Rex
      isCurrentlyInsured: yes
      mixedBreed: {knowsBreeds: false, weight: weight_20_30, height: height_45_plus}
      isMixedBreed: true
      gender: male
      isNeutered: true
      birthDate: 2019-09-14
      ownerBirthdate: 1984-02-29
      municipality: Dresden
      municipalityCode: 01067
    ran: []
    shows: confirmed
---
opening: a French cat's summary
after: the example insurer
turns:
  - start:
      country: FRA
      animalType: cat
      petName: Minette
      isCurrentlyInsured: no
      isMixedBreed: true
      mixedBreed: {knowsBreeds: true, breed1: Maine Coon, breed2: Bengal}
      gender: female
      isNeutered: true
      birthDate: 2023-07-01
      indoorOutdoor: outdoor
      municipality: Lyon
      municipalityCode: "69001"
    ran: [look_up_mix]
    shows: confirmed
