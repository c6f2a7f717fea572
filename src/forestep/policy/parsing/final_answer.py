"""A reply that takes no action, and gives its final answer."""

import json
import re
from typing import Any

from forestep.core.errors import Unusable
from forestep.core.graph import Step

NO_ACTION = re.compile(r"\W*+(none|n/?a|null|nothing|no (action|tool)s?\b.*|(final[ _])?answer)?\W*", re.I)
"""What models write in place of a tool's name when they want none."""


def answer_step(answer: Any) -> Step:
    """The step that gives this answer. One that is not text is given as JSON."""
    text = answer.strip() if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
    if answer is None or not text:
        raise Unusable("The final answer is missing. Give it, or take an action.")
    return Step("answer", answer=text)
