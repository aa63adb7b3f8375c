# The other flows run this one to learn which order is meant.
flow: shop_track_order
title: Track an order
description: Tell a customer of the example shop where one of their orders is.
examples: [Where is my parcel, Where's my order, Var är mitt paket, Où est mon colis, Wo ist mein Paket]
exits:
  human: {goto: support, label: Talk to a person}

fields:
  locale:
    enum: [en, sv, fr, de]
    default: en
    label: Language
    labels: {en: English, sv: Svenska, fr: Français, de: Deutsch}
    hint: The language the user writes in; send it at start.
  customerId: {label: ""}
  orders: {type: array, label: ""}
  order:
    choices: orders
    label: Order
    question: Which order is it about?
  item: {label: Item}
  status:
    enum: [packing, shipped, delivered, closed]
    label: Status
    labels: {packing: being packed, shipped: on its way, delivered: delivered, closed: closed}
  ticket: {label: Reference}

steps:
  - id: account
    flow: shop_sign_in
    sets: [customerId]
    remember: 30m
    on: {locked_out: locked_out}
  - id: list_orders
    http: GET ${SHOP_DESK_URL:-example://shop}/customers/{customerId}/orders
    sets: [orders]
    pure: true
  - ask: order
    on: {empty: no_orders}
  - id: read_order
    http: GET ${SHOP_DESK_URL:-example://shop}/customers/{customerId}/orders/{order}
    sets: [item, status]
    pure: true
  - end: found
    text: Order {order} is {status}.
    result: [order, item, status]

  - end: locked_out
  - {end: no_orders, text: You have no orders with us.}
  - {id: support, flow: shop_hand_over, with: [order], sets: [ticket]}
  - {end: handed_over, result: [ticket]}
