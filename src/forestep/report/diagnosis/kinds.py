"""The kinds of failure, and what to try for each. `failures.py` decides which kind an episode is of."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class FailureKind:
    name: str
    """What `--json` calls it."""
    label: str
    """What a tag, a filter or a chart's legend calls it."""
    title: str
    suggestion: str


OUTAGE = FailureKind(
    "outage",
    "service error",
    "The model's service was down",
    "This says nothing of the agent. Run the same command again, which retries only these. "
    "If the service limits your rate, lower --concurrency.",
)
INTERRUPTED = FailureKind(
    "interrupted", "interrupted", "Interrupted", "Run the same command again, which goes on from where it stopped."
)
REFUSED_REQUEST = FailureKind(
    "refused_request",
    "refused request",
    "The model's service refused a request",
    "The message names what the service would not take. Change that model option, tool schema or text.",
)
ERROR = FailureKind(
    "error",
    "other error",
    "Stopped by an error",
    "Fix the code that the message names: it is not the model's mistake. "
    "If it is the scorer, `forestep score` then scores these episodes without running them again.",
)
UNSURE = FailureKind(
    "unsure",
    "unsure",
    "The scorer was unsure",
    "These answers may be right. Settle them with `forestep score RUN --judge-model MODEL`, "
    "or tell the agent to answer with the bare value.",
)
WRONG_WRITE = FailureKind(
    "wrong_write",
    "wrong write",
    "Made another write than the expected one",
    "Compare the two writes. If an argument was guessed, tell the agent to look it up or ask for it first, "
    "and say in the tool's description what each argument means.",
)
EXTRA_WRITE = FailureKind(
    "extra_write",
    "extra write",
    "Made a write that it should not have",
    "Say in the instructions when this write is not allowed, and what to check first. "
    "Safer still, make the tool refuse what the policy forbids.",
)
REFUSED_WRITE = FailureKind(
    "refused_write",
    "refused write",
    "Tried a write that its approver refused",
    "If the refusal was right, put its rule in the instructions, so that the agent does not try. "
    "If not, change the approver.",
)
TOOL_ERROR = FailureKind(
    "tool_error",
    "tool error",
    "The same tool error",
    "If the arguments were right, fix the tool. If not, make its error say what to send instead, "
    "and put a valid call in its description or in an example.",
)
LOOP = FailureKind(
    "loop",
    "loop",
    "Repeated itself",
    "The result gave the agent no way forward. Make the tool say what to try next, "
    "or add an example that changes course or answers after such a result.",
)
UNUSABLE_REPLIES = FailureKind(
    "unusable_replies",
    "unreadable reply",
    "Its replies could not be used",
    "Try the other --tool-calls style, or add an --example in the exact format. "
    "If replies were cut off, raise the model's limit on their length.",
)
STEP_LIMIT = FailureKind(
    "step_limit",
    "step limit",
    "Ran out of steps",
    "If its last steps made progress, raise --max-steps. If it wandered, give it a tool that does more in one call.",
)
TURN_LIMIT = FailureKind(
    "turn_limit",
    "turn limit",
    "The conversation ran out of turns",
    "Read the user's messages too. If they went in circles, try a stronger --user-model or a plainer brief. "
    "If the talk was getting somewhere, raise --max-turns.",
)
CONTEXT_OVERFLOW = FailureKind(
    "context_overflow",
    "context overflow",
    "The prompt outgrew the model",
    "Shorten the instructions and examples, make the tools return less, or use a model with a longer context.",
)
LIMIT = FailureKind(
    "limit",
    "limit",
    "Reached a limit",
    "Raise that limit, or spend less under it: a simpler strategy, or tools that return less.",
)
ERROR_ANSWERED = FailureKind(
    "error_answered",
    "answer after error",
    "Answered straight after a tool error",
    "Tell the agent to correct a failed call and try again, and never to report a result that it did not get.",
)
NO_TOOL = FailureKind(
    "no_tool",
    "no tool used",
    "Answered without using any tool",
    "Tell the agent to look facts up, and to make a change before it reports one. Add an --example that calls a tool.",
)
MISSING_WRITE = FailureKind(
    "missing_write",
    "missing write",
    "Left out a write",
    "See whether it refused, or only said that it had acted. Say in the instructions when this write is required, "
    "and that nothing changes until the tool is called.",
)
MISSING_WRITE_NO_TOOL = replace(
    MISSING_WRITE, title="Left out a write, and called no tool at all", suggestion=NO_TOOL.suggestion
)
WRONG_STATE = FailureKind(
    "wrong_state",
    "wrong state",
    "Made the expected writes, but left another state",
    "If their order matters, say so in the instructions. If the state holds times or random ids, leave them out.",
)
MISSING_READ = FailureKind(
    "missing_read",
    "missing read",
    "Left out a look-up that was expected",
    "It acted or refused without checking. Say in the instructions what must be looked up first.",
)
UNSAID = FailureKind(
    "must_say",
    "left unsaid",
    "Did not tell the user what it must",
    "Say in the instructions what the user must be told. If it did so in other words, shorten the text in must_say.",
)
FALSE_ASSERTION = FailureKind(
    "assertions",
    "failed assertion",
    "The judge found an assertion false",
    "Read the conversation, since a judge can be wrong. If it is right, put the assertion's rule in the instructions.",
)
FAILED_CHECK = FailureKind(
    "failed_check",
    "failed check",
    "Failed one of your checks",
    "Put what this check demands in the instructions. If it gives no reason, have it return a Score with one.",
)
EMPTY_ANSWERED = FailureKind(
    "empty_answered",
    "empty result",
    "Answered straight after an empty result",
    "An empty result often means a wrong spelling or filter. Tell the agent to check which values exist before it "
    "concludes, or make the tool suggest near matches.",
)
OTHER = FailureKind(
    "other",
    "wrong answer",
    "No sign in the trace",
    "Read a few, and check their expected answers too. `forestep diagnose RUN --model MODEL` asks a model for causes.",
)

KINDS = (
    *(OTHER, NO_TOOL, EMPTY_ANSWERED, MISSING_WRITE, EXTRA_WRITE, WRONG_WRITE, REFUSED_WRITE, WRONG_STATE),
    *(MISSING_READ, UNSAID, FALSE_ASSERTION, FAILED_CHECK, UNSURE),
    *(ERROR_ANSWERED, TOOL_ERROR, LOOP, STEP_LIMIT, TURN_LIMIT, CONTEXT_OVERFLOW, LIMIT, UNUSABLE_REPLIES),
    *(OUTAGE, REFUSED_REQUEST, ERROR, INTERRUPTED),
)
SOLVED = "solved"
NOT_SCORED = "not scored"
PAUSED = "paused"
WITHDRAWN = "withdrawn"
ENDINGS = (SOLVED, *(kind.label for kind in KINDS), NOT_SCORED, PAUSED, WITHDRAWN)
"""Every way in which an episode can end, in the order of charts and menus."""
