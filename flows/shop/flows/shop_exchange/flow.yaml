flow: shop_exchange
title: Exchange for another size
description: Exchange a delivered order from the example shop for another size.
examples: [It is too small, It is too big]
exits:
  cancel: release
  human: {goto: support, label: Talk to a person}

fields:
  locale:
    enum: [en, sv, fr, de]
    default: en
    label: Language
    labels: {en: English, sv: Svenska, fr: Français, de: Deutsch}
    hint: The language the user writes in; send it at start.
  order: {label: Order}
  item: {label: Item}
  status: {enum: [packing, shipped, delivered, closed], label: ""}
  ticket: {label: Reference}
  sizes: {type: array, label: ""}
  size:
    choices: sizes
    resets_with: [order]
    label: New size
    question: Which size would you like instead?
  hold: {label: ""}
  confirmed: {question: Shall we make this exchange?}
  returnCode: {label: Return code}

steps:
  - id: purchase
    flow: shop_track_order
    sets: [order, item, status]
    on: {locked_out: no_order, no_orders: no_order}
  - end: not_delivered
    when: status != 'delivered'
    text: Only a delivered order can be exchanged.
  - id: list_sizes
    http: GET ${SHOP_DESK_URL:-example://shop}/orders/{order}/sizes
    sets: [sizes]
    pure: true
  - ask: size
    on: {empty: sold_out}
  # A session has one hold, so a correction moves it.
  - id: hold_size
    http: PUT ${SHOP_DESK_URL:-example://shop}/holds
    with: {order: order, size: size, reference: sessionId}
    sets: [hold]
  - confirm: confirmed
    show: [order, item, size]
    on: {declined: release}
  - id: book_exchange
    http: POST ${SHOP_DESK_URL:-example://shop}/orders/{order}/exchange
    with: [hold]
    sets: [returnCode]
    once: true
    unique: [order]
    on: {duplicate: release}
  - end: exchange_booked
    text: Hand the parcel in with the code {returnCode}. Size {size} is on its way.
    result: [order, size, returnCode]

  - id: release
    when: hold
    http: DELETE ${SHOP_DESK_URL:-example://shop}/holds/{hold}
  - {end: called_off, text: We have not made this exchange.}
  - {end: sold_out, text: No other size is in stock.}
  - end: no_order
  - {id: support, flow: shop_hand_over, with: [order], sets: [ticket]}
  - {end: handed_over, result: [ticket]}
