import random

import pytest

from forestep import Task, UsageError
from forestep.benchmarks.suite import Suite
from forestep.learning.splits import Splitter

SPLITTER = Splitter(on_benchmark=False, reads_columns=False)


def numbered(count, form="Double {}"):
    return [Task(str(number), form.format(number), "1") for number in range(count)]


def split(tasks, test=None, max_validation=None, max_test=None, splitter=SPLITTER):
    return splitter.split(tasks, test and Suite(test), max_validation, max_test)


def questions(tasks):
    return {task.question for task in tasks}


def test_every_task_is_in_one_split_and_the_shares_are_as_documented():
    tasks = numbered(2000)
    splits = split(tasks)
    assert sorted([*splits.training, *splits.validation, *splits.test], key=lambda task: int(task.id)) == tasks
    assert len(splits.validation) == pytest.approx(400, abs=50)
    assert len(splits.test) == pytest.approx(600, abs=60)


@pytest.mark.parametrize("seed", range(5))
def test_a_task_stays_in_its_split_when_others_are_added_reordered_and_renumbered(seed):
    before = split(numbered(100))
    more = [task.question for task in numbered(300)]
    random.Random(seed).shuffle(more)
    after = split([Task(str(row), question, "1") for row, question in enumerate(more)])
    assert questions(before.training) <= questions(after.training)
    assert questions(before.validation) <= questions(after.validation)
    assert questions(before.test) <= questions(after.test)


def test_repeats_within_a_file_share_a_split_and_count_once_on_the_test():
    repeats = [Task(f"again {task.id}", f" {task.question.upper()}?", "1") for task in numbered(100)]
    alone = split(numbered(100))
    splits = split([*numbered(100), *repeats])
    assert splits.test == alone.test
    assert len(splits.training) == 2 * len(alone.training)


def test_spare_validation_tasks_are_trained_on_but_spare_test_tasks_are_not():
    whole = split(numbered(100))
    capped = split(numbered(100), max_validation=3, max_test=8)
    assert questions(capped.training) == questions(whole.training) | questions(whole.validation[3:])
    assert capped.test == whole.test[:8]


def test_with_test_tasks_of_its_own_none_is_kept_back():
    splits = split(numbered(100), numbered(10, "Halve {}"))
    assert len(splits.training) + len(splits.validation) == 100
    assert splits.test == numbered(10, "Halve {}")


def test_a_test_task_that_repeats_a_training_task_is_refused_by_name():
    test = [*numbered(10, "Halve {}"), Task("odd one", "double  17.", "34")]
    with pytest.raises(UsageError, match=r'Test task odd one repeats training task 17 \("double 17."\)'):
        split(numbered(100), test)


def test_the_same_words_in_another_world_are_another_task():
    tasks = [Task(str(size), "Reach the door.", data={"size": size}) for size in range(60)]
    splits = split(tasks, splitter=Splitter(on_benchmark=False, reads_columns=True))
    assert len(splits.test) > 10


def test_too_few_tasks_are_refused():
    with pytest.raises(UsageError, match="too few tasks to show anything"):
        split(numbered(8))
