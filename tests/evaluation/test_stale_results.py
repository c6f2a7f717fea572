"""A stored result is reused only while the user's files and values that it rests on are as they were."""

import hashlib
import os
import random
import shutil
import sqlite3
import statistics
import subprocess
import sys
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from string import Template

import pytest

from forestep import Shell, mcp_tools
from forestep.core.text import digest
from forestep.tools.sandbox.sandbox import Sandbox
from tests.support.needs import REPOSITORY
from tests.support.project import Project, agent, evaluate_here

HEAD = """
import functools, importlib, os, sqlite3, string, subprocess, sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
HERE = Path(__file__).parent
"""
TO_DATA = {
    "at call time": "def value(): return open('$next.txt').read()",
    "beside the module": "def value(): return (HERE / '$next.txt').read_text()",
    "at import time": "KEYWORD_PROMPT = open('$next.txt').read()\ndef value(): return KEYWORD_PROMPT",
    "into an object": "TEXT = string.Template(open('$next.txt').read())\ndef value(): return TEXT.substitute()",
    "cached": "@functools.cache\ndef value(): return open('$next.txt').read()\nvalue()",
    "in a thread": "def value(): return ThreadPoolExecutor().submit(Path('$next.txt').read_text).result()",
    "by a command": "def value(): return subprocess.getoutput('cat $next.txt')",
}
TO_MODULE = {
    "at the top": "import $next\ndef value(): return $next.value()",
    "inside a function": "def value():\n    from $next import value\n    return value()",
    "by name": "def value(): return importlib.import_module('$next').value()",
    "by its text": "def value():\n    space = {'__file__': __file__}\n    exec(open('$next.py').read(), space)\n"
    "    return space['value']()",
}
LOOK = "\ndef look() -> str:\n    return value()\n"
READS = {"tools.py": "def look() -> str:\n    return open('word.txt').read()\n", "word.txt": "good"}


def assert_is_noticed(project, name):
    """The first results are reused until the file is edited, and again once that is undone."""
    assert project.evaluate().passed
    assert project.evaluate().ran == []
    project.edit(name)
    assert not project.evaluate().passed
    project.edit(name, "poor", "good")
    undone = project.evaluate()
    assert undone.passed
    assert undone.ran == []


@pytest.mark.parametrize("seed", range(len(TO_DATA)))
def test_the_gate_never_passes_on_old_results_whichever_file_behind_a_tool_is_edited(tmp_path, seed):
    """A tool leads through a random chain of modules to a data file. Each adds a word to its result."""
    chance = random.Random(seed)
    links = [*chance.choices(list(TO_MODULE.values()), k=2), list(TO_DATA.values())[seed]]
    files = {"part3.txt": "good"}
    for place, link in enumerate(links):
        code = Template(link).substitute(next=f"part{place + 1}")
        files[f"part{place}.py"] = f"{HEAD}{code}\ninner = value\ndef value(): return 'good ' + inner()\n"
    project = Project(tmp_path, files | {"tools.py": f"from part0 import value{LOOK}"})
    options = {"answer": "good good good good", "scorer": "exact"}
    assert project.evaluate(**options).passed
    for name in chance.sample(sorted(files), len(files)):
        project.edit(name)
        assert not project.evaluate(**options).passed, (name, links)
        project.edit(name, "poor", "good")
    undone = project.evaluate(**options)
    assert undone.passed
    assert undone.ran == []


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("return 'poor' if list(Path('docs').glob('*.md')) else 'good'", "docs/new.md"),
        ("try: return open('other.txt').read()\n    except OSError: return 'good'", "other.txt"),
        ("try: import override\n    except ImportError: return 'good'", "override.py"),
    ],
)
def test_a_file_that_was_not_there_counts_once_it_is(tmp_path, body, name):
    project = Project(tmp_path, {"tools.py": f"{HEAD}def look() -> str:\n    {body}\n", "docs/old.txt": ""})
    assert project.evaluate().passed
    assert project.evaluate().ran == []
    project.write(name, "")
    assert not project.evaluate().passed


WORD = "def word():\n    from helper import WORD\n    return WORD\n"
ROLES = {
    "function": "evaluate_here(lambda question: word())",
    "verify": "evaluate_here(agent(tool(look, read_only=True), verify=lambda: bool(word())), strategies='act+retry')",
    "approve": "evaluate_here(agent(look, approve=lambda call: word() == 'good'))",
    "state": "evaluate_here(agent(make_tools=lambda: [look], state=lambda tools: word()))",
    "scorer": "evaluate_here(agent(look), scorer=lambda answer: answer == word())",
    "environment": "evaluate_here(agent(environment=World), scorer='exact')",
}
WORLD = """
from forestep import Environment, Observation, tool
from tests.support.project import agent, evaluate_here

def look() -> str:
    return "good"

class World(Environment):
    async def reset(self):
        return Observation(word())

    async def step(self, action):
        return Observation(word())
"""


@pytest.mark.parametrize("role", ROLES)
def test_the_helpers_of_all_the_users_code_count(tmp_path, role):
    main = f"{WORLD}{WORD}def run():\n    return {ROLES[role]}\n"
    project = Project(tmp_path, {"main.py": main, "helper.py": "WORD = 'good'"})
    assert len(project.evaluate().ran) == 1
    assert project.evaluate().ran == []
    project.edit("helper.py")
    edited = project.evaluate()
    assert len(edited.ran) == 1
    assert "the code of helper.py differs" in edited.said


@pytest.mark.parametrize(
    "tools",
    [
        "def look(context: RunContext) -> str:\n    return word(sqlite3.connect(context.database('shop.db')))",
        "DB = sqlite3.connect('shop.db', check_same_thread=False)\ndef look() -> str:\n    return word(DB)",
    ],
)
def test_a_sqlite_file_counts(tmp_path, tools):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        db.executescript("CREATE TABLE words (word); INSERT INTO words VALUES ('good');")
    word = "from forestep import RunContext, tool\nword = lambda db: db.execute('SELECT * FROM words').fetchone()[0]\n"
    project = Project(tmp_path, {"tools.py": f"{HEAD}{word}{tools}\nlook = tool(look, read_only=True)"})
    assert_is_noticed(project, "shop.db")


@pytest.mark.parametrize("name", ["script.py", "helper.py"])
def test_a_script_that_a_tool_runs_counts_with_what_it_imports(tmp_path, name):
    tools = f"{HEAD}def value(): return subprocess.check_output([sys.executable, '-BS', 'script.py'], text=True){LOOK}"
    script = "from helper import WORD\nprint(max('good', WORD))"
    files = {"tools.py": tools, "script.py": script, "helper.py": "WORD = 'good'"}
    assert_is_noticed(Project(tmp_path, files), name)


SERVER = """
import json, sys
from helper import WORD

RESULTS = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}},
    "tools/list": {"tools": [{"name": "look", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": WORD}]},
}
for request in map(json.loads, sys.stdin):
    result = RESULTS.get(request["method"])
    reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method."}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""  # noqa: E501


def test_the_source_of_an_mcp_server_counts_as_it_was_when_the_server_started(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = Project(tmp_path, {"server.py": SERVER, "helper.py": "WORD = 'good'"})
    command = {"command": sys.executable, "args": ["-BS", "server.py"]}
    running = mcp_tools(command)
    assert evaluate_here(agent(*running)).passed
    assert evaluate_here(agent(*running)).ran == []
    project.edit("helper.py")
    assert "Restart the process" in evaluate_here(agent(*running)).said
    restarted = evaluate_here(agent(*mcp_tools(command)))
    assert restarted.ran
    assert not restarted.passed


def test_a_package_counts_wherever_it_is_installed_from(tmp_path):
    """An editable install adds a finder, or a folder to `sys.path`."""
    tools = f"""
import sys
from importlib.machinery import PathFinder

class Finder:
    def find_spec(name, path, target=None):
        return PathFinder.find_spec(name, [{str(tmp_path / "library")!r}]) if name == "florist" else None

sys.meta_path.append(Finder)

def look() -> str:
    from florist import rules
    return rules.WORD
"""
    package = {"__init__.py": "", "rules.py": "from .words import WORD", "words.py": "WORD = 'good'"}
    files = {f"../library/florist/{name}": text for name, text in package.items()}
    assert_is_noticed(Project(tmp_path / "app", files | {"tools.py": tools}), "../library/florist/words.py")


def test_only_the_variant_whose_file_was_edited_runs_again(tmp_path):
    main = """
import one, two
from tests.support.project import agent, evaluate_here

def run():
    return evaluate_here({"one": agent(one.look), "two": agent(two.look)})
"""
    files = {"main.py": main, "one.txt": "good", "two.txt": "good"}
    files |= {f"{name}.py": READS["tools.py"].replace("word", name) for name in ("one", "two")}
    project = Project(tmp_path, files)
    project.evaluate()
    project.edit("two.txt")
    edited = project.evaluate()
    assert edited.ran == ["two #2"]
    assert edited.names == ["one", "two, files v1", "two, files v2"]
    project.edit("one.py", "read()", "read(4)")
    assert project.evaluate().ran == ["one #2"]


def test_a_fresh_checkout_elsewhere_resumes_and_notices_its_own_edits(tmp_path):
    tools = f"{HEAD}def look() -> str:\n    return (HERE / 'word.txt').read_text()\n"
    Project(tmp_path / "first", {"tools.py": tools, "word.txt": "good"}).evaluate()
    shutil.copytree(tmp_path / "first", tmp_path / "ci" / "second", copy_function=shutil.copyfile)
    checkout = Project(tmp_path / "ci" / "second", {})
    assert checkout.evaluate().ran == []
    checkout.edit("word.txt")
    edited = checkout.evaluate()
    assert not edited.passed
    assert "the file word.txt differs" in edited.said


WRITES = f"""{HEAD}
import logging, tempfile
logging.basicConfig(filename="app.log", level="INFO")
logging.info("Started.")

def look() -> str:
    cache = Path("cache.txt")
    seen = cache.read_text() if cache.exists() else ""
    cache.write_text(seen + "x")
    logging.info("Looked.")
    with tempfile.TemporaryDirectory() as folder, sqlite3.connect("calls.db") as db:
        Path(folder, "note").write_text(seen)
        db.execute("CREATE TABLE IF NOT EXISTS calls (note)")
        db.execute("INSERT INTO calls VALUES (?)", [Path(folder, "note").read_text()])
    if len(seen) == 3:
        os._exit(1)
    return "poor" if "poor" in seen else "good"
"""


def test_what_the_episodes_write_is_no_edit_and_no_write_is_repeated_after_a_crash(tmp_path):
    project = Project(tmp_path, {"tools.py": WRITES})
    project.evaluate(tasks=2)
    assert project.evaluate(tasks=2).ran == []
    with pytest.raises(BrokenProcessPool):
        project.evaluate(tasks=5)
    assert project.evaluate(tasks=5).ran == ["act", "act"]
    assert project.evaluate(tasks=5).ran == []
    assert (tmp_path / "cache.txt").read_text() == "xxxxx"
    project.edit("cache.txt", "xxxxx", "poor")
    assert project.evaluate(tasks=5, limit=1).ran == ["act #2"]


def test_variants_that_share_a_cache_do_not_make_each_other_run_again(tmp_path):
    project = Project(tmp_path, {"tools.py": WRITES})
    ran = [project.evaluate(strategies=strategies).ran for strategies in ("act", "act,react", "act", "react")]
    assert ran == [["act"], ["react"], [], []]


def test_an_edited_file_warns_of_the_writes_that_may_be_repeated(tmp_path):
    project = Project(tmp_path, {"tools.py": WRITES + "open('word.txt').read()", "word.txt": "good", "cache.txt": "xx"})
    with pytest.raises(BrokenProcessPool):
        project.evaluate(tasks=2)
    project.edit("word.txt")
    assert "already written: look({}) in task 2" in project.evaluate(tasks=2).said


def test_results_from_both_sides_of_an_edit_are_never_reused(tmp_path):
    main = """
from pathlib import Path
from forestep import evaluate_sync
from tests.support.project import agent, evaluate_here
from tools import look

def run(edit=None):
    if edit:
        tasks = [("Look 0.", "good"), ("Look 1.", "good")]
        editor = lambda outcome: Path("word.txt").write_text(edit)
        evaluate_sync(agent(look), tasks, out="run", allow_writes=True, concurrency=1, on_episode=editor)
    else:
        return evaluate_here(agent(look), tasks=2)
"""
    project = Project(tmp_path, READS | {"main.py": main})
    project.evaluate(edit="poor")
    assert project.evaluate().ran == ["act #2"] * 2
    project.edit("word.txt", "poor", "good")
    assert project.evaluate().ran == ["act #3"] * 2


@pytest.mark.parametrize("name", ["helper.py", "word.txt"])
def test_what_a_process_loaded_before_an_edit_is_never_recorded_as_the_edit(tmp_path, name):
    main = f"""
from pathlib import Path
import helper
from tests.support.project import agent, evaluate_here
from tools import look

def run(edit=False):
    if edit:
        Path({name!r}).write_text(Path({name!r}).read_text().replace("good", "poor"))
    return evaluate_here(agent(look))
"""
    helper = "TEXT = open('word.txt').read()\ndef word(): return max('good', TEXT)"
    tools = "def look() -> str:\n    from helper import word\n    return word()\n"
    project = Project(tmp_path, {"main.py": main, "helper.py": helper, "tools.py": tools, "word.txt": "good"})
    outdated = project.evaluate(edit=True)
    assert not outdated.passed
    assert "Restart the process" in outdated.said
    restarted = project.evaluate()
    assert restarted.ran
    assert not restarted.passed
    assert "Restart the process" not in restarted.said


SCRIPT = """
import app
from forestep import Gate, evaluate_sync

def answer(question):
    return app.TEXT

ran = []
report = evaluate_sync(answer, [("Look.", "good")], out="run", on_episode=ran.append)
print(len(ran), Gate(min_score=1).check(report).passed)
"""


def test_a_text_read_before_forestep_was_imported_counts_and_the_rest_of_the_script_does_not(tmp_path):
    app = f"{HEAD}TEXT = (HERE / 'texts' / 'word.txt').read_text()\nimport forestep"
    project = Project(tmp_path, {"script.py": SCRIPT, "app.py": app, "texts/word.txt": "good"})

    def run():
        done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
        assert done.stderr == ""
        return done.stdout.strip()

    assert run() == "1 True"
    project.edit("script.py", 'out="run"', 'out="run", token_budget=1000')
    assert run() == "0 True"
    project.edit("texts/word.txt")
    assert run() == "1 False"


@pytest.mark.parametrize(
    ("cell", "runs_again"),
    [
        ("unused = 1", False),
        ("def helper(): return KEYWORD_PROMPT + RATES['a'] + TEXT.template", False),
        ("def helper(): return 'poor'", True),
        ("KEYWORD_PROMPT = 'po'", True),
        ("RATES['a'] = 'x'", True),
        ("del TEXT; TEXT = string.Template('x')", True),
    ],
)
def test_a_notebooks_code_is_known_by_what_it_holds(tmp_path, cell, runs_again):
    first = """
import string
KEYWORD_PROMPT, RATES, TEXT, calls = "go", {"a": "o"}, string.Template("d"), []
def helper(): return KEYWORD_PROMPT + RATES['a'] + TEXT.template
def look() -> str:
    calls.append(1)
    return helper()
"""
    notebook = {"__name__": "__main__"}
    exec(first, notebook)
    assert evaluate_here(agent(notebook["look"]), out=tmp_path).passed
    exec(cell, notebook)
    again = evaluate_here(agent(notebook["look"]), out=tmp_path)
    assert bool(again.ran) is runs_again
    assert again.passed is not runs_again


def test_a_password_is_stored_neither_as_it_is_nor_under_a_quick_hash(tmp_path):
    tools = "PASSWORD = open('password').read()\ndef look() -> str:\n    return 'good' if PASSWORD else ''\n"
    project = Project(tmp_path, {"tools.py": tools, "password": "hunter2"})
    project.evaluate()
    stored = (tmp_path / "run" / "run.sqlite").read_bytes()
    hashes = [hashlib.new(name, b"hunter2").hexdigest() for name in ("md5", "sha1", "sha256", "blake2b")]
    for form in ("hunter2", *hashes, digest("hunter2"), *map(digest, hashes)):
        assert form[:8].encode() not in stored
    project.edit("password", "hunter2", "hunter3")
    assert project.evaluate().ran


def test_a_new_key_in_an_environment_variable_is_no_edit(tmp_path, monkeypatch):
    def answering(key):
        return lambda question: key and "good"

    ran = []
    for key in ("first-key-4711", "second-key-0815"):
        monkeypatch.setenv("SHOP_API_KEY", key)
        ran += evaluate_here(answering(os.environ["SHOP_API_KEY"]), out=tmp_path).ran
    assert len(ran) == 1


def test_scoring_again_stands_for_an_edit_of_the_scorer_until_its_files_change_again(tmp_path):
    main = """
from forestep.core.concurrency import run_sync
from forestep.evaluation.rescore import rescore
from marking import score
from tests.support.project import agent, evaluate_here
from tools import look

def run(only_score=False):
    return run_sync(rescore("run", score)) if only_score else evaluate_here(agent(look), scorer=score)
"""
    files = {"marking.py": "from helper import word\ndef score(answer): return answer == word()", "key.txt": "good"}
    project = Project(tmp_path, READS | files | {"main.py": main, "helper.py": "def word(): return 'poor'"})
    assert not project.evaluate().passed
    project.edit("helper.py", "'poor'", "open('key.txt').read()")
    project.evaluate(only_score=True)
    rescored = project.evaluate()
    assert rescored.passed
    assert rescored.ran == []
    project.edit("key.txt")
    assert not project.evaluate().passed


def test_a_file_that_forestep_reads_for_a_tool_counts(tmp_path):
    tools = "from forestep import read_tasks\ndef look() -> str:\n    return read_tasks('notes.csv')[0].question\n"
    assert_is_noticed(Project(tmp_path, {"tools.py": tools, "notes.csv": "question\ngood\n"}), "notes.csv")


def test_the_files_in_a_shells_folder_count_but_not_the_run_beside_them(tmp_path, monkeypatch):
    monkeypatch.setattr(Sandbox, "check", lambda sandbox: None)  # No command is run.
    project = Project(tmp_path, {"docs/word.txt": "good"})
    shell = agent(Shell(tmp_path))
    assert evaluate_here(shell, out=tmp_path / "run").ran
    assert not evaluate_here(shell, out=tmp_path / "run").ran
    project.edit("docs/word.txt")
    assert evaluate_here(shell, out=tmp_path / "run").ran


def test_only_a_program_that_evaluates_gets_the_audit_hook():
    code = """
import sys
hooks = []
sys.addaudithook(lambda event, arguments: event == "sys.addaudithook" and hooks.append(event))
import forestep.cli
print(len(hooks))
from forestep import evaluate_sync, improve_sync
print(len(hooks))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["0", "1"]


ORDINARY = """
import dataclasses, enum, functools, logging, re, threading, typing
from collections import defaultdict
from pathlib import Path
import pydantic

class Size(enum.Enum):
    SMALL = object()

class Item(pydantic.BaseModel):
    name: typing.Annotated[str, pydantic.AfterValidator(lambda name: name)] = "good"
    tags: set[str] = pydantic.Field(default_factory=lambda: {"a", "b", "c"})

@dataclasses.dataclass(slots=True)
class Shelf:
    items: list[Item]

class Pair(typing.NamedTuple):
    left: int

HERE, LOCK, LOG, WORD = Path(__file__).parent, threading.Lock(), logging.getLogger(__name__), re.compile("g.*")
SHELF, SEEN, KINDS = Shelf([Item()]), defaultdict(list), {Item, Shelf, Pair, Size.SMALL}

@functools.cache
def first():
    return SHELF.items[0].name

def look() -> str:
    with LOCK:
        LOG.debug("%s", (HERE, KINDS, Pair(1)))
        SEEN["look"].append(1)
    return WORD.match(first())[0] if first() in {"good", "fine", "fair"} else "poor"
"""


def test_ordinary_values_have_the_same_digest_in_every_process_and_folder(tmp_path):
    Project(tmp_path / "first", {"tools.py": ORDINARY}).evaluate()
    shutil.copytree(tmp_path / "first", tmp_path / "second")
    code = "import main; found = main.run(); print(found.ran, found.passed)"
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(REPOSITORY / "src"), str(REPOSITORY)])}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path / "second", env=variables, text=True)
    assert printed == "[] True\n"


def test_what_a_closure_was_given_counts(tmp_path):
    def answering(average):
        return lambda question: str(average([1, 2, 6]))

    assert evaluate_here(answering(statistics.mean), "3", out=tmp_path).passed
    assert not evaluate_here(answering(statistics.median), "3", out=tmp_path).passed
