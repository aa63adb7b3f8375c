import random

from bench.mutants import Trial


def test_a_sample_of_mutations_of_the_pet_flow_is_caught(tmp_path):
    """In a seeded order, until 30 that change its behaviour are. `python -m bench.mutants` tries them all."""
    trial, changed = Trial(tmp_path), 0
    assert not trial.differs(trial.original, 2) and not trial.is_caught(trial.original)
    for path, value in random.Random(0).sample(trial.mutations, len(trial.mutations)):
        verdict = trial.verdict(path, value)
        assert verdict != "MISSED", (path, value)
        if (changed := changed + (verdict == "caught")) == 30:
            break
    assert changed == 30
