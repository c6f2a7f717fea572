"""Reading an agent file."""

import pytest

from forestep import Agent, Call, ScriptedModel, UsageError
from tests.support.server import says

KEY = "sk-agentfile-4f9a1c20d4b7e6"
TOOLS = '''
from forestep import tool

@tool(read_only=True)
def stock(item: str) -> int:
    """How many there are."""
    return 7
'''


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes an agent file, in another folder than the current one."""
    folder = tmp_path / "shop"
    folder.mkdir()
    (folder / "tools.py").write_text(TOOLS)
    (folder / "policy.md").write_text("Be brief.\n")
    monkeypatch.chdir(tmp_path)

    def write(content):
        file = folder / "agent.yaml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    return write


def test_paths_start_from_the_file(write):
    model = ScriptedModel([Call("stock", {"item": "mug"}), "Final Answer: 7"])
    file = write("strategy: react\ntools: tools.py\ninstructions_file: policy.md\nmax-steps: 3\n")
    agent = Agent.from_file(file, model=model)
    result = agent.run_sync("How many mugs?")
    assert result.steps[0].calls[0].result == "7"
    assert "Be brief." in model.requests[0].text
    assert agent.resolved.limits.max_steps == 3


def test_keywords_override_the_file_and_leave_the_rest(write, server):
    file = write("model: openai:a\nmodel_options: {temperature: 0.4}\ninstructions_file: policy.md\nseed: 5\n")
    agent = Agent.from_file(file, model="openai:b", instructions="Be kind.", max_steps=2)
    assert agent.model.name == "openai:b"
    assert agent.resolved.prompt.instructions == "Be kind."
    assert agent.resolved.limits.max_steps == 2
    assert agent.resolved.settings.temperature == 0.4
    assert agent.settings.seed == 5


def test_a_misspelt_keyword_names_the_nearest(write):
    with pytest.raises(UsageError, match=r"no option max_step\. The nearest is max_steps"):
        Agent.from_file(write("seed: 1"), max_step=2)


def test_one_providers_key_never_goes_to_another(write, server):
    server.script = [says("Final Answer: 1")]
    file = write(f"model: openai:a\nmodel_options: {{api_key: {KEY}}}\n")
    assert Agent.from_file(file, model="vllm:b").run_sync("One?").answer == "1"
    assert all(KEY not in str(headers) for _, headers in server.envelopes)


def test_variables_come_from_the_environment(write, server, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", KEY)
    monkeypatch.setenv("SHOP_MODEL", "Meta-Llama-3-8B-Instruct")
    monkeypatch.setenv("STEPS", "4")
    server.script = [says("Final Answer: Meta-Llama-3-8B-Instruct")]
    file = write(
        "model: openai:${SHOP_MODEL}\nmodel_options:\n  api_key: ${SHOP_KEY}\n"
        "max_steps: ${STEPS}\ninstructions: Write $${total} for the total, as in $5.\n"
    )
    agent = Agent.from_file(file)
    assert agent.run_sync("Who are you?").answer == "Meta-Llama-3-8B-Instruct"
    assert server.envelopes[0][1]["authorization"] == f"Bearer {KEY}"
    assert agent.resolved.limits.max_steps == 4
    assert agent.resolved.prompt.instructions == "Write ${total} for the total, as in $5."


def test_a_variables_value_is_never_read_as_yaml_or_filled_in_again(write, monkeypatch):
    monkeypatch.setenv("NOTE", "a\nseed: 9 ${HOME}")
    agent = Agent.from_file(write("instructions: ${NOTE}"), model=ScriptedModel([]))
    assert agent.resolved.prompt.instructions == "a\nseed: 9 ${HOME}"
    assert agent.settings.seed == 0


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("seed: 1\n\nmax_step: 3", "line 3: unknown key max_step. The nearest valid key is max_steps."),
        ("tools:\n- db: a.csv\n  writeable: true", "line 3: unknown key writeable. The nearest valid key is writable."),
        ("seed: 1\nmax_steps: many", "line 2: wrong value for max_steps. It should be a valid integer."),
        ("seed: 1\nmax_steps: 0", "line 2: wrong value for max_steps. max_steps must be a number above 0"),
        ("seed: 1\ntemperature: hot", "line 2: wrong value for temperature. temperature must be a number"),
        ("seed: 1\ninstructions: [a, b]", "line 2: wrong value for instructions."),
        ("seed: 1\nmodel: gpt", "line 2: wrong value for model. 'gpt' is not a model."),
        ("seed: 1\nstrategy: raect", "line 2: wrong value for strategy."),
        ("seed: 1\nseed: 2", "line 2: seed repeats the key seed of line 1."),
        ("seed: 1\ninstructions: ${NOT_SET_HERE}", "line 2: the variable NOT_SET_HERE is not set."),
        ("instructions: a\ninstructions_file: policy.md", "line 2: give instructions or instructions_file"),
        ("later_key: 1\nversion: 2", "line 2: version is the file's format, and must be 1. Upgrade"),
        ("seed: 1\n\tdb: a.csv", "line 2: this is not YAML"),
        ("seed: !!python/object/apply:os.getpid []", "line 1: the tag"),
        ("db: &a [x]\ntools: *a", "line 2: an alias may stand only for a single value"),
        ("- seed", "line 1: an agent file holds keys with values"),
    ],
)
def test_a_mistake_names_the_file_and_the_line(write, content, complaint):
    file = write(content)
    with pytest.raises(UsageError) as raised:
        Agent.from_file(file)
    assert f"{file}, {complaint}" in str(raised.value)


@pytest.mark.parametrize("content", [f"max_steps: {KEY}", f"model_options: {KEY}", f"api_key: '{KEY}"])
def test_a_complaint_does_not_quote_a_misplaced_key(write, content):
    with pytest.raises(UsageError) as raised:
        Agent.from_file(write(content))
    assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n"), ("utf-8", "\r")]
)
def test_a_file_reads_the_same_however_it_was_saved(write, encoding, line_end):
    content = "---\ninstructions: |\n  Le café coûte 3 €.\n  Réponds en français.\nseed: 3\n".replace("\n", line_end)
    agent = Agent.from_file(write(content.encode(encoding)), model=ScriptedModel([]))
    assert agent.resolved.prompt.instructions == "Le café coûte 3 €.\nRéponds en français.\n"
    assert agent.settings.seed == 3


@pytest.mark.parametrize("text", ["no", "1.10", "2024-01-02", "007"])
def test_text_that_yaml_would_convert_stays_as_written(write, text):
    assert Agent.from_file(write(f"instructions: {text}"), model=ScriptedModel([])).resolved.prompt.instructions == text


@pytest.mark.parametrize(
    "text",
    ["Café tickets look like #42. Close none.", "Give the # of seats.", "Seat #4", "#42", "Ask for\n  #42 first."],
)
def test_text_is_never_cut_at_a_hash(write, text):
    with pytest.raises(UsageError, match=r"line 2: YAML would drop .* put the text in quotes"):
        Agent.from_file(write(f"seed: 1\ninstructions: {text}\n"))
    agent = Agent.from_file(write(f'instructions: "{text}"\n'), model=ScriptedModel([]))
    assert agent.resolved.prompt.instructions == " ".join(text.split())


@pytest.mark.parametrize(
    ("line", "warns"),
    [
        ("Be brief.  # Or kind.", False),
        ("Be brief. # 2 lines", False),
        ("Brief # for now", False),
        ("Be brief # ok", True),
    ],
)
def test_plain_comments_are_skipped(write, caplog, line, warns):
    lines = ["#Shop", "seed: 3 #lucky", "strategy: react #for now", f"instructions: {line}", "#seed: 4"]
    agent = Agent.from_file(write("\n".join(lines)), model=ScriptedModel([]))
    assert (agent.settings.seed, agent.resolved.prompt.instructions) == (3, line.partition("#")[0].strip())
    assert ("line 4: YAML would drop" in caplog.text) == warns


ROOM = """
from forestep import Environment

class Room(Environment):
    def __init__(self, task, *, free=None, label: str = "", lit=True, doors=1, width=1.0): ...
    async def reset(self): ...
    async def step(self, action): ...
"""


@pytest.fixture
def room_option(write):
    """Loads an environment with one option, from the file or as a flag gives it, and returns what the class gets."""

    def room_option(name, written, *, as_flag=False):
        file = write("env: room.py\n" + ("" if as_flag else f"env_options:\n  {name}: {written}\n"))
        file.with_name("room.py").write_text(ROOM)
        flags = {"env_option": f"{name}={written}"} if as_flag else {}
        return Agent.from_file(file, model=ScriptedModel([]), **flags).resolved.environment.options[name]

    return room_option


@pytest.mark.parametrize(
    "written", ["010", "12:30", "1:30.5", "no", "On", "0x1F", "1_000", "1.10", "+44", "2024-01-02"]
)
def test_an_untyped_option_never_becomes_another_value(room_option, written):
    assert room_option("free", written) == room_option("free", written, as_flag=True) == written


@pytest.mark.parametrize(
    ("written", "value"),
    [("12", 12), ("-0.5", -0.5), ("False", False), ("1.0e-05", 1e-5), ("'12'", "12"), ("[7, 07]", [7, "07"])],
)
def test_a_plain_number_or_boolean_keeps_its_type(room_option, written, value):
    assert repr(room_option("free", written)) == repr(value)


@pytest.mark.parametrize("as_flag", [False, True])
@pytest.mark.parametrize(
    ("name", "written", "value"),
    [
        ("label", "12", "12"),
        ("lit", "no", False),
        ("doors", "010", 10),
        ("doors", "all", "all"),
        ("width", "2.50", 2.5),
    ],
)
def test_an_option_takes_the_type_of_its_annotation_or_else_its_default(room_option, name, written, value, as_flag):
    assert repr(room_option(name, written, as_flag=as_flag)) == repr(value)


def test_numbers_and_booleans_reach_a_requests_body_as_such(write, server):
    server.script = [says("Final Answer: 1")]
    body = "{top_k: 5, min_p: 1e-1, template: {thinking: false}, region: no, tier: '2'}"
    Agent.from_file(write(f"model: openai:a\nmodel_options:\n  extra_body: {body}")).run_sync("One?")
    sent = {"top_k": 5, "min_p": 0.1, "template": {"thinking": False}, "region": "no", "tier": "2"}
    assert sent.items() <= server.requests[0].items()


def test_a_fallbacks_options_are_read_as_the_models_own_are(write, server):
    agent = Agent.from_file(
        write("model: openai:a\nfallback_models:\n- model: openai:b\n  model_options: {extra_body: {top_k: 5}}")
    )
    assert agent.resolved.fallbacks[0].settings["extra_body"] == {"top_k": 5}
    with pytest.raises(UsageError, match="nearest valid key is model_options"):
        Agent.from_file(write("fallback_models:\n- {model: 'openai:b', options: {}}"))


def test_instructions_that_name_a_file_are_refused(write):
    file = write("seed: 1")
    text = "Be kind. " * 999
    assert Agent.from_file(file, model=ScriptedModel([]), instructions=text).settings.instructions == text
    with pytest.raises(UsageError, match="use --instructions-file shop/policy"):
        Agent.from_file(file, model=ScriptedModel([]), instructions="shop/policy.md")


def test_approval_at_the_terminal_is_never_dropped_in_silence(write):
    with pytest.raises(UsageError, match="pass a function or 'pause' as approve="):
        Agent.from_file(write("approve: true"), model=ScriptedModel([]))
