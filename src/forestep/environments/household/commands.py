"""AgentBench's way of reading a command that is not admissible as the nearest one that is."""

import math
from collections import Counter
from collections.abc import Sequence

LEAST_BLEU = 0.01


def nearest(written: str, admissible: Sequence[str]) -> str:
    command = written.strip().lower()
    if command in admissible:
        return command
    best = max(admissible, key=lambda each: bleu(each.split(), command.split()), default="")
    return best if bleu(best.split(), command.split()) > LEAST_BLEU else command


def bleu(reference: Sequence[str], words: Sequence[str]) -> float:
    """Sentence BLEU up to 4-grams, with smoothing method 4 of Chen and Cherry (2014), as NLTK computes it."""
    if not set(reference) & set(words):
        return 0.0
    precisions, misses = [], 0
    for length in range(1, 5):
        grams = _grams(words, length)
        matches: float = (grams & _grams(reference, length)).total()
        if not matches:
            misses += 1
            matches = math.log(len(words)) / (5 * 2**misses)
        precisions.append(matches / max(1, grams.total()))
    brevity = min(1.0, math.exp(1 - len(reference) / len(words)))
    return brevity * math.exp(math.fsum(math.log(each) / 4 for each in precisions if each))


def _grams(words: Sequence[str], length: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(words[start : start + length]) for start in range(len(words) - length + 1))
