"""A measure is an async function from a `Run` to a `Table`. To add one, write a module and name it here."""

from bench.measures import cpu, footprint, trials

MEASURES = {"cpu": cpu.measure, "footprint": footprint.measure, "trials": trials.measure}
