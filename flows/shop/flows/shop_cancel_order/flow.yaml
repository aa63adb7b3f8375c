flow: shop_cancel_order
title: Cancel an order
description: Cancel an order at the example shop, before it is shipped.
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
  confirmed: {question: Shall we cancel this order?}

steps:
  - id: purchase
    flow: shop_track_order
    sets: [order, item, status]
    on: {locked_out: no_order, no_orders: no_order}
  - end: too_late
    when: status != 'packing'
    text: An order can only be cancelled while it is being packed.
  - confirm: confirmed
    show: [order, item]
    on: {declined: kept}
  - id: cancel_order
    http: POST ${SHOP_DESK_URL:-example://shop}/orders/{order}/cancellation
    once: true
    unique: [order]
  - end: order_cancelled
    text: Order {order} is cancelled, and you pay nothing.
    result: [order]

  - {end: kept, text: Your order stays as it is.}
  - end: no_order
  - {id: support, flow: shop_hand_over, with: [order], sets: [ticket]}
  - {end: handed_over, result: [ticket]}
