"""AgentBench's way of reading a command that is not admissible as the nearest one that is."""

import math
from collections import Counter
from collections.abc import Sequence

MIN_BLEU = 0.01


def nearest(written: str, admissible: Sequence[str]) -> str:
    command = written.strip().lower()
    if command in admissible:
        return command
    best = max(admissible, key=lambda candidate: bleu(candidate.split(), command.split()), default="")
    return best if bleu(best.split(), command.split()) > MIN_BLEU else command


def bleu(reference: Sequence[str], words: Sequence[str]) -> float:
    """Sentence BLEU up to 4-ngrams, with smoothing method 4 of Chen and Cherry (2014), as NLTK computes it."""
    if not set(reference) & set(words):
        return 0.0
    precisions = []
    misses = 0
    for length in range(1, 5):
        ngrams = _ngrams(words, length)
        matches: float = (ngrams & _ngrams(reference, length)).total()
        if not matches:
            misses += 1
            matches = math.log(len(words)) / (5 * 2**misses)
        precisions.append(matches / max(1, ngrams.total()))
    brevity_penalty = min(1.0, math.exp(1 - len(reference) / len(words)))
    mean_log_precision = math.fsum(math.log(precision) / 4 for precision in precisions if precision)
    return brevity_penalty * math.exp(mean_log_precision)


def _ngrams(words: Sequence[str], length: int) -> Counter[tuple[str, ...]]:
    return Counter(tuple(words[start : start + length]) for start in range(len(words) - length + 1))
