"""Reading and migrating runs in earlier formats.

Formats 1 to 3 stored messages where later ones store codes, so this module works the codes out from the wording. It is
the only one that may. Its copies of the messages are frozen: never change them to follow today's.
"""

import json
import re
import sqlite3
from collections.abc import Container
from typing import Any

from forestep.core.errors import ErrorCode
from forestep.core.task import Shortfall
from forestep.runs.records import SHORTFALL

FIRST_WITH_CODES = 4

STRATEGIES_AS_VARIANTS = """
    SELECT name AS key, name AS strategy, oracle, privileges, code, {written} AS written,
        json_remove((SELECT value FROM facts WHERE name = 'setup'), '$.benchmark', '$.scorer', '$.judge') AS setup,
        coalesce((SELECT value FROM facts WHERE name = 'details'), json_object()) AS details,
        NULL AS name, 1 AS version, NULL AS source, NULL AS samples,
        (SELECT count(*) FROM tasks) * (SELECT value FROM facts WHERE name = 'repeats') AS planned
    FROM strategies ORDER BY rowid
"""
"""Formats 1 and 2 held one agent under several strategies, each of which was to run every task."""

_NEW_LAYOUT = {
    1: """
        ALTER TABLE tasks ADD alternatives TEXT NOT NULL DEFAULT '[]';
        ALTER TABLE tasks ADD scorer TEXT;
        ALTER TABLE strategies ADD written TEXT;
        ALTER TABLE episodes ADD unsure INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE episodes ADD refused INTEGER NOT NULL DEFAULT 0;
        CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
    """,
    2: f"""
        ALTER TABLE episodes ADD variant TEXT NOT NULL DEFAULT '';
        ALTER TABLE episodes ADD reason TEXT;
        ALTER TABLE episodes ADD user_usage TEXT;
        UPDATE episodes SET variant = strategy;
        CREATE TABLE variants (
            key TEXT PRIMARY KEY, strategy TEXT NOT NULL, oracle INTEGER NOT NULL, privileges TEXT NOT NULL,
            code TEXT NOT NULL, written TEXT, setup TEXT NOT NULL, details TEXT NOT NULL, name TEXT,
            version INTEGER NOT NULL, source TEXT, samples INTEGER, planned INTEGER NOT NULL
        );
        INSERT INTO variants {STRATEGIES_AS_VARIANTS.format(written="written")};
        DROP TABLE strategies;
    """,
    3: """
        ALTER TABLE episodes ADD error_code TEXT;
        ALTER TABLE episodes ADD shortfall TEXT;
        ALTER TABLE episodes ADD out_of_turns INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE tool_calls ADD refused INTEGER;
        ALTER TABLE judgements ADD failed INTEGER NOT NULL DEFAULT 0;
    """,
    4: "ALTER TABLE episodes ADD checks TEXT;",
    5: """
        ALTER TABLE tasks ADD files TEXT;
        ALTER TABLE tool_calls ADD files TEXT;
        CREATE TABLE files (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
    """,
}
"""What turns the tables of each format into those of the next."""

_DIVERGED = "This episode had already run"
_SCORER_FAILED = ("The scorer failed", "The scorer must return", "The judge gave no verdict")
_OUT_OF_TURNS = "The conversation was stopped at its limit of turns"
_WRONG_ANSWER = ("Wrong answer: ", "Unsure: ", "Judged wrong", "Rejected by the environment: ")
_MISSING_WRITE = "Missing write: "
_EXTRA_WRITE = "Extra write: "
_WRONG_STATE = "Wrong state: "
_REFUSED_CALL = "The user refused this call, so it did not run."
_REPEAT_WARNING = "You have done exactly this before, with the same result."
_NO_JUDGEMENT = "(No reply.)"
# Any 4xx but those about the key, the bill, a proxy, the network, a conflict or the quota.
_REFUSED_REQUEST = re.compile(r" answered (?!401|402|407|408|409|429)4\d\d: ")


def migrate(db: sqlite3.Connection, version: int) -> None:
    """Take a run from this format to the next, in one transaction."""
    with db:
        db.executescript(f"BEGIN; {_NEW_LAYOUT[version]} PRAGMA user_version = {version + 1};")
        if version + 1 == FIRST_WITH_CODES:
            _store_episode_codes(db)
            _store_other_codes(db)


def episode_codes(row: dict[str, Any], from_format_1: Container[str]) -> dict[str, Any]:
    """Work out the codes of a row of `episodes`, by column.

    `from_format_1` holds the variants that began in that format, which did not mark a refused request.
    """
    error = row["error"] or ""
    is_unmarked = row["status"] == "service_error" and row.get("variant", row["strategy"]) in from_format_1
    shortfall = _shortfall(row.get("reason") or "")
    return {
        "refused": bool(row.get("refused") or (is_unmarked and _REFUSED_REQUEST.search(error))),
        "error_code": _error_code(error),
        "shortfall": shortfall and SHORTFALL.dump_json(shortfall).decode(),
        "out_of_turns": (row["warning"] or "").startswith(_OUT_OF_TURNS),
    }


def steps_with_codes(stored: str) -> str:
    """Mark the refused calls and the warned steps in a trace's JSON."""
    if _REFUSED_CALL not in stored and _REPEAT_WARNING not in stored:
        return stored
    steps = json.loads(stored)
    for step in steps:
        if step.get("notice", "").startswith(_REPEAT_WARNING):
            step["warned"] = True
        for call in step.get("calls", ()):
            if was_refused(call.get("observation"), call.get("failed")):
                call["refused"] = True
    return json.dumps(steps, ensure_ascii=False, separators=(",", ":"))


def was_refused(result: str | None, failed: int | None) -> bool:
    """Whether a call's result is an approver's refusal."""
    return bool(failed) and (result or "").startswith(_REFUSED_CALL)


def judgement_failed(reply: str) -> bool:
    """Whether what is stored as a judge's reply only says why there was none."""
    return reply.startswith(_NO_JUDGEMENT)


def _store_episode_codes(db: sqlite3.Connection) -> None:
    from_format_1 = {key for (key,) in db.execute("SELECT key FROM variants WHERE written IS NULL")}
    episodes = db.execute("SELECT id, strategy, variant, status, error, warning, reason, refused FROM episodes")
    episodes.row_factory = sqlite3.Row
    rows = [{"id": row["id"]} | episode_codes(dict(row), from_format_1) for row in episodes]
    db.executemany(
        """UPDATE episodes
        SET refused = :refused, error_code = :error_code, shortfall = :shortfall, out_of_turns = :out_of_turns
        WHERE id = :id""",
        rows,
    )


def _store_other_codes(db: sqlite3.Connection) -> None:
    db.create_function("was_refused", 2, was_refused)
    db.create_function("judgement_failed", 1, judgement_failed)
    db.create_function("steps_with_codes", 1, steps_with_codes)
    db.execute("UPDATE tool_calls SET refused = was_refused(result, failed) WHERE result IS NOT NULL")
    db.execute("UPDATE judgements SET failed = judgement_failed(reply)")
    db.execute("UPDATE traces SET steps = steps_with_codes(steps) WHERE steps != steps_with_codes(steps)")


def _error_code(error: str) -> ErrorCode | None:
    if error.startswith(_DIVERGED):
        return "diverged"
    if error.startswith(_SCORER_FAILED):
        return "scorer_failed"
    return None


def _shortfall(reason: str) -> Shortfall | None:
    if reason.startswith(_WRONG_ANSWER):
        return Shortfall("answer")
    if _MISSING_WRITE in reason or _EXTRA_WRITE in reason:
        return Shortfall("writes", _tools_after(_MISSING_WRITE, reason), _tools_after(_EXTRA_WRITE, reason))
    if _WRONG_STATE in reason:
        return Shortfall("state")
    return None


def _tools_after(label: str, reason: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.findall(rf"{label}([\w.-]*\w|)", reason)))
