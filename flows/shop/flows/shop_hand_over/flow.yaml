# It needs no sign-in, since that may be just what the customer wants help with.
flow: shop_hand_over
title: Talk to a person
description: Pass a question to the staff of the example shop.

fields:
  locale:
    enum: [en, sv, fr, de]
    default: en
    label: Language
    labels: {en: English, sv: Svenska, fr: Français, de: Deutsch}
    hint: The language the user writes in; send it at start.
  order: {maxLength: 20, label: Order, hint: "The order's number, if the user has named one."}
  message:
    maxLength: 2000
    label: Message
    question: What shall we tell our staff?
  replyTo:
    format: email
    label: Email
    question: What email address shall we answer to?
  ticket: {label: Reference}

steps:
  - ask: [message, replyTo]
  - id: open_ticket
    http: POST ${SHOP_DESK_URL:-example://shop}/tickets
    with: [order, message, replyTo, locale]
    sets: [ticket]
    once: true
  - end: handed_over
    text: A person will write to {replyTo}. Your reference is {ticket}.
    result: [ticket]
