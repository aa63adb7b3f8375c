# Verifies a phone number with a one-time code. Past these steps, `phoneProof` is set.
fields:
  phone:
    parse: tidy_phone
    label: Mobile number
    question: What is your mobile number, with its country code? We will text you a code.
  challenge:
    label: ""
  codeHelp:
    default: It may take a minute to arrive.
    label: ""
  code:
    pattern: '^[0-9]{6}$'
    private: true
    optional: true
    attempts: 3
    resets_with: [challenge]
    label: Code
    question: What is the six-digit code that we sent to {phone}? {codeHelp} Skip this to get a new one.
    hint: If the user wants the code sent again, skip this field.
  phoneProof:
    private: true
    label: ""

steps:
  - ask: phone
  - id: send_code
    http: POST ${CLINIC_URL:-example://clinic}/codes
    with: [phone]
    sets: {challenge: data.id, codeHelp: data.help}
  - ask: code
    on: {attempts: not_verified}
  - goto: send_code
    when: code == null
    forget: [code, send_code]
    max: 2
    text: We have sent you a new code.
  - id: check_code
    when: code != null
    http: POST ${CLINIC_URL:-example://clinic}/codes/{challenge}/check
    with: [phone, code]
    sets: {phoneProof: data.proof}
  - end: not_verified
    when: phoneProof == null
    text: We could not verify your number, so nothing is booked. Please call the clinic.
