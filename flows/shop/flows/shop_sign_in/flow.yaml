flow: shop_sign_in
title: Sign in
description: Prove which customer of the example shop the user is, by a code sent to their email address.

fields:
  locale:
    enum: [en, sv, fr, de]
    default: en
    label: Language
    labels: {en: English, sv: Svenska, fr: Français, de: Deutsch}
    hint: The language the user writes in; send it at start.
  email:
    format: email
    label: Email
    question: What email address did you order with?
  hint: {optional: true, label: ""}
  code:
    pattern: '^[0-9]{6}$'
    private: true
    resets_with: [email]
    label: Code
    question: What is the code that we sent to {email}? {hint}
  customerId: {label: ""}

steps:
  - ask: email
  - id: send_code
    http: POST ${SHOP_DESK_URL:-example://shop}/codes
    with: [email]
    sets: [hint]
  - {id: enter_code, ask: code}
  - id: verify
    http: POST ${SHOP_DESK_URL:-example://shop}/sign-ins
    with: [email, code]
    sets: [customerId]
    on:
      401: {goto: enter_code, forget: [code], max: 2, text: That code is not right.}
      4xx: locked_out
  - {end: signed_in, text: You are signed in., result: [customerId]}
  - {end: locked_out, success: false, text: We could not sign you in.}
