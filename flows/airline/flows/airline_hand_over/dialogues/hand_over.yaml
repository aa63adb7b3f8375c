dialogue: The staff get the number to call
real: true
turns:
  - start: {booking: LARK01, phone: +44 7700 900123}
    inputs: {ask_for_call: {booking: LARK01, phone: +44 7700 900123}}
    ends: handed_over
