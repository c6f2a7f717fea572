from forestep import load_model
from forestep.models.local.training import Schedule
from tests.support.chains import WORDS, accuracy, chains, train
from tests.support.needs import SMALL_MODEL


def test_structure_gets_through_to_a_frozen_model_and_shuffled_edges_do_not(small_model, tmp_path):
    """The same three words follow the start in some order, so guessing is right a third of the time."""
    schedule = Schedule(steps=24, batch_size=4, learning_rate=1e-3)
    training = list(chains(schedule.steps * schedule.batch_size, nodes=4, seed=0, vocabulary=WORDS[:3]))
    seen = {example.view for example in training}
    others = {example.view: example for example in chains(200, nodes=4, seed=1, vocabulary=WORDS[:3])}
    unseen = [example for view, example in others.items() if view not in seen][:30]
    assert len(unseen) == 30

    # In float32, so that the result does not depend on whether the CPU has bfloat16.
    trainer = train(load_model(SMALL_MODEL, precision="float32"), tmp_path, training, schedule)

    assert accuracy(trainer, unseen) >= 0.95
    with trainer.encoder.on_shuffled_edges():
        assert accuracy(trainer, unseen) <= 0.5
