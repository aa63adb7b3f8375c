# The clinic is an example (example.py): its staff and its diary are invented, and it sends no text message.
# CLINIC_URL points the flow at a real one.
flow: clinic_booking
title: Clinic booking
description: Book an appointment at an example clinic, with a phone number that a one-time code has verified.
capabilities: [appointment-booking]
keep_intent: false

fields:
  visit:
    enum: [check_up, vaccination, physiotherapy]
    label: Visit
    labels: {check_up: Check-up, vaccination: Vaccination, physiotherapy: Physiotherapy}
    question: What kind of visit do you need?
  day:
    format: date
    label: Day
    question: Which day suits you? We are open Monday to Friday.
    check:
      - {that: today < day <= today + 60, message: Choose a day from tomorrow to 60 days ahead.}
  slots:
    type: array
  slot:
    choices: slots
    label: Time
    question: Which time on {day} would you like?
  patientName:
    maxLength: 80
    label: Patient
    question: What is the patient's name?
  note:
    optional: true
    private: true
    maxLength: 500
    label: Note
    question: Is there anything that the clinic should know beforehand?
  confirmed:
    question: Shall we book it?
    hint: The user's answer to the summary.
  reference:
    label: Booking reference
  provisional:
    type: boolean
    optional: true

steps:
  - ask: visit
  - id: choose_day
    ask: day
  - id: find_slots
    http: GET ${CLINIC_URL:-example://clinic}/slots
    query: [visit, day]
    sets: {slots: data.free}
    pure: true
    expires: 2m
  - ask: slot
    on:
      empty: {goto: choose_day, forget: [day], text: "There is no free time on {day}."}

  - ask: [patientName, note]
  - include: verify_phone.yaml

  - confirm: confirmed
    text: Here is your appointment.
    show: [visit, day, slot, patientName, phone, note]
  - id: book
    http: POST ${CLINIC_URL:-example://clinic}/appointments
    with: [visit, slot, patientName, note, phone, phoneProof]
    sets: {reference: data.reference, provisional: data.provisional}
    once: true
    on:
      409: {goto: find_slots, forget: [slot, slots], text: Someone has just taken that time.}
  # A clinic may book provisionally, until its doctor accepts. If none does in time, reception settles it.
  - when: provisional
    steps:
      - wait: doctor_accepted
        text: Booking {reference} is waiting for the doctor to accept it.
        timeout: 2h
        on: {timeout: reception}
      - goto: booked
      - person: reception
        role: receptionist
        text: No doctor has accepted booking {reference}.
        show: [reference, visit, day, slot, patientName]
        deadline: 4h
  - end: booked
    text: "{patientName} is booked for {day}, {slot}. The reference is {reference}."
    result: [reference, visit, day, slot]
