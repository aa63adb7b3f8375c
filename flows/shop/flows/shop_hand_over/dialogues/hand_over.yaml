dialogue: Staff get the question, in the customer's language
real: true
turns:
  - start: {locale: sv, message: Var är mitt paket?}
    says: [Vilken e-postadress ska vi svara till?]
  - continue: {replyTo: ann@example.com}
    inputs: {open_ticket: {message: Var är mitt paket?, locale: sv}}
    ends: handed_over
