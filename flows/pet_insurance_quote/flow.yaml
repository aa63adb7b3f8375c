# The insurer is an example: its tariff is invented and no policy can be bought.
flow: pet_insurance_quote
title: Pet insurance quote
description: Quote insurance for a dog or a cat in Sweden, France or Germany, from an example insurer.
timezone: Europe/Stockholm
capabilities: [pet-insurance-quote]

fields:
  locale:
    enum: [sv, en, fr, de]
    default: en
    label: Language
    labels: {sv: Svenska, en: English, fr: Français, de: Deutsch}
    hint: The language the user writes in; send it at start.
  country:
    enum: [SWE, FRA, GER, OTHER]
    label: Country
    labels: {SWE: Sweden, FRA: France, GER: Germany, OTHER: Somewhere else}
    question: Which country do you live in?
    hint: Where the owner lives; a city they name is enough.
  animalType:
    enum: [dog, cat]
    label: Animal
    labels: {dog: Dog, cat: Cat}
    question: Is your pet a dog or a cat?
    hint: A named breed is enough to tell.
  petName:
    maxLength: 60
    label: Name
    question: What is your pet's name?
  isCurrentlyInsured:
    enum: [yes, no]
    label: Insured today
    labels: {yes: Yes, no: No}
    question: Is your pet insured today?
  insuranceType:
    when: country == 'GER'
    label: Insurance
    labels: {health: Health and surgery, liability: Dog owner's liability}
    question: Do you want health insurance or liability insurance for {petName}?
    cases:
      - {when: animalType == 'cat', enum: [health], default: health}
      - {enum: [health, liability]}

  isMixedBreed:
    type: boolean
    label: Mixed breed
    question: Is your pet a mixed breed?
    hint: True for a mix, a crossbreed or several breeds.
  breed:
    when: not isMixedBreed
    resets_with: [animalType]
    maxLength: 80
    label: Breed
    question: What breed is {petName}?
    hint: In the user's own words and language.
  breedId:
    when: not isMixedBreed
    choices: breedMatch
    label: Insured as
  # The look-ups give each id with its name, as a choice, so that the summary shows the name.
  breedMatch:
    when: not isMixedBreed
    type: array
    label: ""
  mixMatches:
    when: mixedBreed.knowsBreeds
    type: array
    label: ""
  mixedBreed:
    when: isMixedBreed
    fields:
      knowsBreeds:
        type: boolean
        label: Breeds known
        question: Do you know which breeds {petName} is a mix of?
        hint: True if the user named a breed, false if they said they do not know; otherwise omit.
      breed1:
        when: mixedBreed.knowsBreeds
        resets_with: [animalType]
        maxLength: 80
        label: First breed
        question: Which breed is there most of in {petName}?
      breed2:
        when: mixedBreed.knowsBreeds
        resets_with: [animalType]
        maxLength: 80
        label: Second breed
        hint: Optional.
      breed1Id:
        when: mixedBreed.knowsBreeds
        choices: mixMatches
        label: First breed insured as
      breed2Id:
        when: mixedBreed.knowsBreeds
        choices: mixMatches
        label: Second breed insured as
      weight:
        when: not mixedBreed.knowsBreeds and animalType == 'dog' and country == 'GER'
        enum: [weight_0_10, weight_10_20, weight_20_30, weight_30_plus]
        label: Weight
        labels: {weight_0_10: Under 10 kg, weight_10_20: 10 to 20 kg, weight_20_30: 20 to 30 kg, weight_30_plus: Over 30 kg}
        question: How much does {petName} weigh, fully grown?
        hint: In kg.
      height:
        when: not mixedBreed.knowsBreeds and animalType == 'dog' and country == 'GER'
        enum: [height_0_45, height_45_plus]
        label: Shoulder height
        labels: {height_0_45: Under 45 cm, height_45_plus: 45 cm or more}
        question: How tall is {petName} at the shoulder?
        hint: At the shoulder, in cm.

  gender:
    enum: [male, female]
    label: Sex
    labels: {male: Male, female: Female}
    question: Is {petName} male or female?
    hint: He, she, boy or girl is enough to tell.
  isNeutered:
    type: boolean
    label: Neutered
    question: Is {petName} neutered?
    hint: Neutered or spayed.
  birthDate:
    format: date
    label: Date of birth
    question: When was {petName} born?
    hint: The pet's.
    check:
      - {that: birthDate <= today, message: A date of birth cannot be in the future.}
      - {that: "years(birthDate, today) <= 40", message: That is too long ago. Please check the year.}
  indoorOutdoor:
    when: animalType == 'cat'
    enum: [indoor, outdoor]
    label: Lives
    labels: {indoor: Indoors only, outdoor: Goes outside}
    question: Does {petName} stay indoors or go outside?

  ownerBirthdate:
    when: insuranceType == 'liability'
    format: date
    label: Your date of birth
    question: What is your own date of birth?
    check:
      - {that: ownerBirthdate <= today, message: A date of birth cannot be in the future.}
      - {that: "years(ownerBirthdate, today) <= 120", message: That is too long ago. Please check the year.}
  municipality:
    resets_with: [country]
    maxLength: 80
    label: Town
    question: Which town or municipality do you live in?
    hint: The owner's town or city.
  municipalityCode:
    when: country in ['FRA', 'GER']
    resets_with: [country]
    pattern: '^[0-9]{5}$'
    label: Postcode
    question: What is your postcode?
    hint: The five-digit postcode.

  confirmed:
    type: boolean
    hint: The user's answer to the summary.
  draftId:
    label: ""
  quoteUrl:
    label: Your quote

  copay:
    type: number
    format: percent
    label: Your share of each bill
    hint: The owner's share of a bill.
    cases:
      - {when: country == 'SWE', enum: [0.15, 0.25], default: 0.25}
      - {when: "country in ['FRA', 'GER']", enum: [0, 0.2, 0.4], default: 0.2}
  deductible:
    type: integer
    # Not `currency`: a refusal lists these amounts before there is a price.
    currency: &local "'SEK' if country == 'SWE' else 'EUR'"
    label: Fixed deductible
    cases:
      - {when: country == 'SWE', enum: [0, 190000, 350000], default: 350000}
      - {when: "country in ['FRA', 'GER']", enum: [0], default: 0}
  limit:
    type: integer
    currency: *local
    label: Cover a year
    hint: Yearly cover. In Sweden the lowest is Bronze, the highest Gold, the rest Silver.
    cases:
      - {when: country == 'SWE', enum: [3000000, 6000000, 9000000, 12000000, 16000000], default: 6000000}
      - {when: "country in ['FRA', 'GER']", enum: [100000, 200000, 500000], default: 100000}
  price:
    type: integer
    currency: currency
    label: Price a month
  currency:
    enum: [SEK, EUR]
    label: ""
  pricingAction:
    enum: [adjust, done]
    labels: {adjust: Adjust, done: Choose this cover}
    hint: Adjust to price other options, done when the user is content.

steps:
  - ask: country
  - end: unsupported_country
    when: country == 'OTHER'
    text: Sorry, we only insure pets in Sweden, France and Germany.

  - ask: [animalType, petName, isMixedBreed, isCurrentlyInsured]
  - ask: [insuranceType, breed, mixedBreed.knowsBreeds, mixedBreed.breed1, mixedBreed.weight, mixedBreed.height]
  - call: look_up_breed
    when: not isMixedBreed
    with: [animalType, breed]
    sets: [breedId, breedMatch]
    pure: true
  - call: look_up_mix
    when: mixedBreed.knowsBreeds
    with: {animalType: animalType, breed1: mixedBreed.breed1, breed2: mixedBreed.breed2}
    sets: [mixedBreed.breed1Id, mixedBreed.breed2Id, mixMatches]
    pure: true
  - ask: [gender, isNeutered, birthDate, indoorOutdoor]
  - ask: [municipality, municipalityCode, ownerBirthdate]

  - confirm: confirmed
    text: Here is what we know about {petName}.
    show: &details
      - country
      - insuranceType
      - animalType
      - petName
      - isMixedBreed
      - breed
      - breedId
      - mixedBreed
      - gender
      - isNeutered
      - birthDate
      - indoorOutdoor
      - isCurrentlyInsured
      - ownerBirthdate
      - municipality
      - municipalityCode
  - call: create_draft
    with: *details
    sets: [draftId, quoteUrl]

  - call: price_draft
    with: [draftId, country, insuranceType, animalType, breedId, mixedBreed, birthDate, indoorOutdoor, copay, deductible, limit]
    sets: [price, currency]
    pure: true
  - widget: show_pricing
    text: Here is the price for {petName}, from an example tariff.
    show: [price, currency, copay, deductible, limit]
    field: pricingAction
    until: pricingAction == 'done'
  - end: quoted
    text: The quote for {petName} is ready, at {price} a month.
    result: [draftId, quoteUrl, price, currency, copay, deductible, limit]
