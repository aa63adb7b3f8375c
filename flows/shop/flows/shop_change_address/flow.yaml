flow: shop_change_address
title: Change a delivery address
description: Send an order from the example shop to another address, before it is shipped.
exits:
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
  address:
    fields:
      street: {maxLength: 100, label: Street, question: What are the new street and number?}
      postcode: {maxLength: 10, label: Postcode, question: What is the postcode?}
      town: {maxLength: 60, label: Town, question: Which town?}
  confirmed: {question: Shall we deliver to this address?}

steps:
  - id: purchase
    flow: shop_track_order
    sets: [order, item, status]
    on: {locked_out: no_order, no_orders: no_order}
  - end: too_late
    when: status != 'packing'
    text: The address can only be changed while the order is being packed.
  - ask: address
  - confirm: confirmed
    show: [order, item, address]
  - id: change_address
    http: PUT ${SHOP_DESK_URL:-example://shop}/orders/{order}/address
    with: [address]
    once: true
  - end: address_changed
    text: Order {order} will go to the new address.
    result: [order, address]

  - end: no_order
  - {id: support, flow: shop_hand_over, with: [order], sets: [ticket]}
  - {end: handed_over, result: [ticket]}
