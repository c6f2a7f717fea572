from forestep import load_model
from forestep.models.local.training import Schedule
from tests.support.chains import accuracy
from tests.support.needs import SMALL_MODEL


def test_structure_gets_through_to_a_frozen_model_and_shuffled_edges_do_not(small_model, tmp_path):
    """Three words follow the start in some order, so guessing among those listed is right a third of the time."""
    case = {"nodes": 4, "schedule": Schedule(steps=50, batch_size=8, learning_rate=1e-3), "tests": 100}
    assert accuracy(load_model(SMALL_MODEL), tmp_path / "true", shuffled=False, **case) >= 0.95
    assert accuracy(load_model(SMALL_MODEL), tmp_path / "shuffled", shuffled=True, **case) <= 0.5
