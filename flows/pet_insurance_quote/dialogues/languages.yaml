dialogue: Swedish questions, with a breed and a date as a Swede writes them
after: the example insurer
turns:
  - start: {locale: sv-SE}
    says: Vilket land bor du i?
  - continue: {country: Sverige, animalType: hund, isMixedBreed: nej, breed: schäfer, birthDate: 3 april 2021}
    state: {country: SWE, animalType: dog, isMixedBreed: false, birthDate: 2021-04-03}
  - continue: {petName: Bosse, isCurrentlyInsured: nej}
    state: {breedId: DogBreed-german-shepherd}
---
dialogue: In French, the day comes first and a share has a comma
after: a French cat's summary
turns:
  - continue: {locale: fr, birthDate: 03/04/2021, copay: "0,4"}
    state: {birthDate: 2021-04-03, copay: 0.4}
    says: 3 avril 2021
---
dialogue: In German, a breed with a typo is found, and a refusal is translated
after: a Swedish dog's summary
turns:
  - reset: {locale: de, breed: Schäferhundd, birthDate: 01.01.2999}
    rejected: {birthDate: invalid}
    says: Zukunft
    state: {breedId: DogBreed-german-shepherd}
---
dialogue: Changing the language voids no yes and repeats no step
after: a Swedish dog's price
turns:
  - continue: {locale: sv}
    ran: []
    cleared: []
    shows: pricingAction
    says: kr
    never_says: Price a month
---
dialogue: The summary names the breed that was matched, in the user's language
after: a Swedish dog's summary
turns:
  - reset: {locale: sv, breed: alsatian}
    says: "Försäkras som: Tysk schäferhund"
  - reset: {locale: en, isMixedBreed: true, mixedBreed: {knowsBreeds: true, breed1: labbe, breed2: "Collie, Rough"}}
    says: ["First breed insured as: Labrador Retriever", "Second breed insured as: Rough Collie"]
