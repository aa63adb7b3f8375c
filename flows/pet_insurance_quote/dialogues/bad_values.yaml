dialogue: A bad value costs neither the good ones beside it nor the old value
after: a Swedish dog's summary
turns:
  - reset: {birthDate: 2999-01-01, gender: female}
    rejected: {birthDate: invalid}
    says: A date of birth cannot be in the future.
    data: {birthDate: 2021-04-03, gender: female}
---
dialogue: A date of birth may be today, but not tomorrow
after: a German dog's summary
now: 2026-06-01
turns:
  - reset: {birthDate: 2026-06-02, ownerBirthdate: 2026-06-02}
    rejected: {birthDate: invalid, ownerBirthdate: invalid}
  - reset: {birthDate: 2026-06-01, ownerBirthdate: 2026-06-01}
    rejected: {}
---
dialogue: No pet and no owner was born in the year 21
after: a German dog's summary
turns:
  - reset: {birthDate: 0021-04-03, ownerBirthdate: 0021-04-03}
    rejected: {birthDate: invalid, ownerBirthdate: invalid}
    says: That is too long ago.
---
dialogue: A date that can be read in two ways is refused
after: a German dog's summary
turns:
  - reset: {birthDate: 03/04/2021, ownerBirthdate: 03/04/1980}
    rejected: {birthDate: invalid, ownerBirthdate: invalid}
    says: YYYY-MM-DD
---
dialogue: An unknown breed is refused with candidates, and the old one stays
after: a Swedish dog's summary
turns:
  - reset: {breed: retriever}
    rejected: {breed: invalid}
    says: [Labrador Retriever, Golden Retriever]
    data: {breed: Labrador Retriever, breedId: DogBreed-labrador-retriever}
  - reset: {breed: Maine Coon}
    says: Maine Coon is a cat breed
---
dialogue: A story is no name
after: the example insurer
turns:
  - start:
      petName: &story We found her behind the bakery one winter, and the children have never agreed on a name
      municipality: *story
      breed: *story
      mixedBreed: {breed1: *story, breed2: *story}
    rejected: {petName: invalid, municipality: invalid, breed: invalid, mixedBreed.breed1: invalid, mixedBreed.breed2: invalid}
---
dialogue: A postcode has five digits
after: a French cat's summary
turns:
  - reset: {municipalityCode: 6900}
    rejected: {municipalityCode: invalid}
    says: It must be 5 digits.
---
dialogue: What does not apply to a Swedish pedigree dog is refused
after: a Swedish dog's summary
turns:
  - reset:
      insuranceType: health
      indoorOutdoor: indoor
      ownerBirthdate: 1980-01-01
      municipalityCode: 75310
      mixedBreed.knowsBreeds: true
    rejected:
      insuranceType: not_applicable
      indoorOutdoor: not_applicable
      ownerBirthdate: not_applicable
      municipalityCode: not_applicable
      mixedBreed.knowsBreeds: not_applicable
---
dialogue: A mix of unknown breeds takes no breed
after: a German dog's summary
turns:
  - reset: {breed: Poodle, mixedBreed: {breed1: Poodle, breed2: Beagle}}
    rejected: {breed: not_applicable, mixedBreed.breed1: not_applicable, mixedBreed.breed2: not_applicable}
---
dialogue: A cat cannot have liability cover
after: the example insurer
turns:
  - start: {country: GER, animalType: cat, insuranceType: liability}
    rejected: {insuranceType: invalid}
    state: {insuranceType: health}
---
dialogue: Sweden has its own price options, and nobody sets the price
after: a Swedish dog's price
turns:
  - continue: {copay: 0.2, deductible: 1, limit: 100000, price: 1}
    rejected: {copay: invalid, deductible: invalid, limit: invalid, price: read_only}
    ran: []
    says:
      - Choose 15% (0.15) or 25% (0.25).
      - Choose SEK 0 (0), SEK 1,900 (190000), or SEK 3,500 (350000).
      - >-
        Choose SEK 30,000 (3000000), SEK 60,000 (6000000), SEK 90,000 (9000000), SEK 120,000 (12000000),
        or SEK 160,000 (16000000).
---
dialogue: France and Germany have theirs
after: a French cat's summary
turns:
  - continue: {confirmed: true}
  - continue: {copay: 0.25, deductible: 190000, limit: 6000000}
    rejected: {copay: invalid, deductible: invalid, limit: invalid}
    says:
      - Choose 0% (0), 20% (0.2), or 40% (0.4).
      - Choose €0 (0).
      - Choose €1,000 (100000), €2,000 (200000), or €5,000 (500000).
