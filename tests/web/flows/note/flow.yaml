flow: note
fields:
  name: {}
  note: {optional: true, private: true}
  ok: {type: boolean}
steps:
  - ask: [name, note]
  - {confirm: ok, show: [name, note]}
  - {end: failed, success: false, text: It did not work., result: [name]}
