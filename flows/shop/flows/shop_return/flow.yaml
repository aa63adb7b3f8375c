flow: shop_return
title: Return an order
description: Return a delivered order to the example shop, for a refund.
examples: [I want my money back, Send it back, Je veux être remboursé, Ich will mein Geld zurück, Retoure]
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
  reason:
    enum: [damaged, wrong_item, changed_mind]
    resets_with: [order]
    label: Reason
    labels: {damaged: It arrived damaged, wrong_item: It is not what I ordered, changed_mind: I changed my mind}
    question: Why are you returning it?
  confirmed: {question: Shall we arrange this return?}
  returnCode: {label: Return code}

steps:
  - id: purchase
    flow: shop_track_order
    sets: [order, item, status]
    on: {locked_out: no_order, no_orders: no_order}
  - end: not_delivered
    when: status != 'delivered'
    text: Only a delivered order can be returned.
  - ask: reason
  - confirm: confirmed
    show: [order, item, reason]
    on: {declined: kept}
  - id: book_return
    http: POST ${SHOP_DESK_URL:-example://shop}/orders/{order}/return
    with: [reason]
    sets: [returnCode]
    once: true
    unique: [order]
    on: {duplicate: returned_before}
  - end: return_booked
    text: Hand the parcel in with the code {returnCode}. We refund it when it arrives.
    result: [order, returnCode]

  - {end: returned_before, text: This order already has a return.}
  - {end: kept, text: Your order stays as it is.}
  - end: no_order
  - {id: support, flow: shop_hand_over, with: [order], sets: [ticket]}
  - {end: handed_over, result: [ticket]}
