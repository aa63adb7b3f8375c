"""Dialogues on real servers while their workers and their Redis are killed. Run `python -m bench.soak`.

Dialogues run 16 at a time, against two servers of two workers each and a Redis with `appendfsync always`. After every
20 a worker gets SIGKILL. After every 50 Redis does, and starts again half a second later; under Sentinel or in a
Cluster, a planned fail-over and a killed master take turns instead.

Each dialogue sends three answers at once, which lead to a side effect and a summary. It then says yes once, twice at
once, together with a correction, or in a race with one, and a `once` step books. Each call goes to a random server
and is repeated until it is answered; one in ten is then repeated once more. Half of the callers send an
`Idempotency-Key`. One in five says yes, meets a booking that fails, and never returns. Events go to a webhook that
fails one request in ten.

The callers note what was acknowledged and which summaries they agreed to. The back end notes what reached it, and
under which key. The command exits with 1 if an answer was lost, a side effect came under two keys, a booking was not
shown, or a dialogue ended without a booking or without `session.completed`. The races, and so the other counts, vary
between runs.

`--sabotage durability` runs Redis without its append-only file, as `?durable=false`. `once` takes `once` off the
booking, and `summary` takes the guests and the price off the summary.
"""
