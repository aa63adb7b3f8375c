import random

from authoring.mutants import Trial


def test_every_mutation_of_the_pet_flow_that_changes_its_behaviour_is_caught(tmp_path):
    """Of a seeded sample. Those that do not even load are too easy to count."""
    trial, changed = Trial(tmp_path), 0
    assert not trial.differs(trial.original, 2) and not trial.is_caught(trial.original)
    for path, value in random.Random(0).sample(trial.mutations, len(trial.mutations)):
        verdict = trial.verdict(path, value)
        assert verdict != "MISSED", (path, value)
        if (changed := changed + (verdict == "caught")) == 30:
            break
    assert changed == 30
