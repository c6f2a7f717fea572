"""Whether a sentence states a value plainly: each of its other words is a filler, or repeats the question.

The question's own words can say the opposite, as "Ana beat Bo" does to "Who beat Ana?". So they must also keep their
order and the words that they depend on. Nothing here understands a sentence, and wording that nobody foresaw fails.
"""

from itertools import dropwhile, pairwise, takewhile

from forestep.policy.answers.notation import caseless
from forestep.scoring.question import Question, read_question
from forestep.scoring.words import ARTICLES, BE, NEGATIONS, PRONOUNS, Word, stems_of

_TURNS = NEGATIONS | {"except", "excluding", "fail", "failed", "refuse", "refused", "than", "minus", "plus", "times"}
_TURNS |= {"before", "after", "second", "third", "last", "next", "previous", "former", "if"}
"""Words without which the rest of a question asks something else."""
_MOST_WORDS = 100
"""A longer sentence is not plain. The limit keeps long answers quick, since each of their numbers is tried."""
_ASKS_FOR_AMOUNT = caseless(r"\b(?:how|count|number|total)\b")
_PLACES = frozenset({"in", "on", "at"})


def states(words: list[Word], start: int, end: int, question: str) -> bool:
    """Whether a sentence gives `words[start:end]` as its answer to the question, and says nothing else."""
    if len(words) - (end - start) > _MOST_WORDS:
        return False
    asked = read_question(question)
    value = Word("<value>", words[start].number)
    sentence = _active([*_without_opening(words[:start]), value, *words[end:]], asked)
    place = sentence.index(value)
    before = [word for word in sentence[:place] if word.key not in ARTICLES]
    after = sentence[place + 1 :]
    if _stands_for_another_word(before, after, asked):
        return False
    if value.number is None:
        if _is_owner(before, after, asked):
            return False
    elif _is_miscast(before, after, asked, question):
        return False
    elif len(after) > 1 and after[1].stem in asked.topic:  # "4 open orders" is "4 orders are open".
        after = [*after[1:], after[0]]
    return repeats(before + after, asked, _rivals(words[start:end], asked))


def repeats(words: list[Word], asked: Question, rivals: frozenset[str] = frozenset()) -> bool:
    """Whether the words are fillers or the question's, in its order, and leave out none that they depend on."""
    places = _PLACES.intersection(word.key for word in asked.words)  # "It is in the box" is not "The box is in it".
    said = [word.stem for word in words if not word.is_filler or word.key in places]
    remaining = (word.stem for word in asked.words if word.stem not in rivals)
    if not all(stem in remaining for stem in said if stem not in asked.topic):
        return False
    needed = _depended_on(words, asked) - asked.topic - rivals
    if not stems_of(words) <= asked.topic:
        needed |= {word.stem for word in asked.words if word.key in _TURNS}
    return needed <= set(said) and not _changes_voice(words, asked.words) and not _changes_voice(asked.words, words)


def _depended_on(words: list[Word], asked: Question) -> set[str]:
    """Return the X of each "X Y", "X of Y" and "Y's X" in the question whose Y the words repeat."""
    stems = stems_of(words)
    question = [word for word in asked.words if word.key not in ARTICLES]
    modifiers = [first for first, second in pairwise(question) if second.stem in stems and not second.is_filler]
    if words and words[0].key in PRONOUNS:  # It stands for the subject, as in "She placed 3".
        modifiers = [word for word in modifiers if word.stem in stems or word is not modifiers[0]]
    for first, link, second in zip(question, question[1:], question[2:], strict=False):
        if link.key == "of" and second.stem in stems:
            modifiers.append(first)
        elif link.key == "'s" and first.stem in stems:
            modifiers.append(second)
    return stems_of(modifiers)


def _stands_for_another_word(before: list[Word], after: list[Word], asked: Question) -> bool:
    """Whether the value takes the place of a word of the question, as in "order 3" to "What is in order 7?"."""
    if not before or before[-1].is_filler or before[-1].stem in asked.topic:
        return False
    if before[-1].key in NEGATIONS:  # The question's "not" was about something else.
        return True
    question = [word for word in asked.words if word.key not in ARTICLES]
    following = [second for first, second in pairwise(question) if first.stem == before[-1].stem]
    return not stems_of(following) <= stems_of(after)


def _is_miscast(before: list[Word], after: list[Word], asked: Question, question: str) -> bool:
    """Whether a number is a label where a count was asked for ("order 3"), or the reverse ("3 orders")."""
    keys = {word.key for word in before}
    if "there" in keys and not _ASKS_FOR_AMOUNT.search(question):  # "There is one Ana", to "What is Ana's id?"
        return True
    if not asked.counts:
        return bool(after) and after[0].stem in asked.topic and after[0].key not in (word.key for word in asked.words)
    return bool(stems_of(before) & asked.topic) and ":" not in keys and not {"number", "of"} <= keys


def _is_owner(before: list[Word], after: list[Word], asked: Question) -> bool:
    """Whether the sentence is about something of the value's, as in "Bo's manager" and "the manager of Bo"."""
    if after and after[0].key == "'s":
        return True
    invited = [word.key for word in asked.words[-1:]]  # "Who does Ana work for?"
    return bool(before) and before[-1].key in ("of", "for", "with") and before[-1].key not in invited


def _rivals(value: list[Word], asked: Question) -> frozenset[str]:
    """Return the stems around the question's "or" and "and", if the value is one of the choices that they join."""
    question = [word for word in asked.words if word.key not in ARTICLES]
    choices = set()
    for index, word in enumerate(question):
        if word.key in ("or", "and"):
            choices |= {neighbour.stem for neighbour in question[max(0, index - 1) : index + 2]}
    return frozenset(choices if choices & stems_of(value) else ())


def _without_opening(words: list[Word]) -> list[Word]:
    """Drop an opening such as "So,"."""
    rest = list(dropwhile(lambda word: word.is_filler, words))
    return rest[1:] if rest and rest[0].key == "," else words


def _active(sentence: list[Word], asked: Question) -> list[Word]:
    """Put "It was placed by Bo" in the order of "Bo placed it", unless the question has a "by" too."""
    keys = [word.key for word in sentence]
    if "by" not in keys[1:-1] or any(word.key == "by" for word in asked.words):
        return sentence
    by = keys.index("by", 1)
    if not sentence[by - 1].is_past or sentence[by + 1].number:
        return sentence
    actor = list(takewhile(lambda word: word.key not in BE, sentence[by + 1 :]))
    return [*actor, sentence[by - 1], *sentence[: by - 1], *sentence[by + 1 + len(actor) :]]


def _changes_voice(passive: list[Word], active: list[Word]) -> bool:
    """Whether the first says "was paid" where the second says "paid"."""
    verbs = {second.stem for first, second in pairwise(passive) if first.key in BE and second.is_past}
    return bool(verbs & stems_of(active)) and not any(word.key in BE for word in active)
