"""A measure is a module with an async function `measure`, from a `Run` to a `Table`."""

MEASURES = (
    "cpu",
    "footprint",
    "trials",
    "round_trips",
    "throughput",
    "crowd",
    "subjects",
    "inbox",
    "idle_tick",
    "backlog",
    "timer_delay",
    "growth",
    "tenfold",
    "export",
    "options",
    "slow_back_end",
    "commands",
    "profile",
)
