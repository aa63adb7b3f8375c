flow: times
timezone: Europe/Paris
fields:
  opens: {format: time}
  start: {format: date-time}
  length: {format: duration}
  fee: {type: integer, currency: HUF}
  ok: {type: boolean}
steps:
  - ask: [opens, start, length, fee]
  - {confirm: ok, show: [opens, start, length, fee]}
  - end: done
