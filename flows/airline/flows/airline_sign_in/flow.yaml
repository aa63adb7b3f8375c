flow: airline_sign_in
title: Sign in
description: Prove which member of the example airline the user is.

fields:
  member: {pattern: '^[0-9]{6}$', label: Member number, question: "What is your member number?"}
  pin: {pattern: '^[0-9]{4}$', private: true, resets_with: [member], label: PIN, question: "What is your PIN?"}
  tier: {enum: [plain, silver, gold], label: Card}

steps:
  - {id: identify, ask: [member, pin]}
  - id: verify
    http: POST ${AIRLINE_URL:-example://airline}/sign-ins
    with: [member, pin]
    sets: [tier]
    on:
      401: {goto: identify, forget: [pin], max: 2, text: That number and PIN do not match.}
      4xx: locked_out
  - {end: signed_in, result: [member, tier]}
  - {end: locked_out, success: false, text: We could not sign you in.}
