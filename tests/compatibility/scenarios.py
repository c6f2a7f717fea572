"""Programs written against the first release. Each makes a run in `out`, or resumes the one that is there.

They run in a folder that `write_inputs` has filled, and talk to a server that answers with `reply`.
"""

import json
from pathlib import Path

from forestep import Agent, Database, evaluate_sync, load_model
from tests.compatibility import user_code
from tests.support.cli import forestep
from tests.support.server import call, says

MODEL = "openai:mock"


def write_inputs(folder):
    """Invented data, laid out as each benchmark's own."""
    problems = [
        {"question": f"A box holds {n} pens. How many are in two?", "answer": f"Twice <<{n}*2={2 * n}>>.\n#### {2 * n}"}
        for n in range(1, 7)
    ]
    table = {"table_name": "mugs", "table_info": {"columns": [{"name": "colour"}], "rows": [["red"], ["blue"]]}}
    query = {"description": "How many mugs?", "add_description": "", "type": ["counting"], "label": ["2"]}
    files = {
        "mugs.csv": "colour,price\nred,4\nblue,6\n",
        "tasks.csv": "question,answer\nHow many mugs are there?,2\nWhat does the blue mug cost?,6\n",
        "data/gsm8k/grade_school_math/data/train.jsonl": "\n".join(map(json.dumps, problems)),
        "data/gsm8k/grade_school_math/data/test.jsonl": "\n".join(map(json.dumps, problems[:2])),
        "data/agentbench/data/dbbench/dev.jsonl": json.dumps(query | {"table": table}),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def reply(body):
    first, last = body["messages"][0]["content"], body["messages"][-1]
    if "Rating" in last["content"]:
        return says("Reason: It helps.\nRating: 7")
    if "Diagnosis" in last["content"] and len(body["messages"]) == 1:
        return says("Diagnosis: I guessed.\nPlan: Double it.")
    if "Double 0" in json.dumps(body["messages"]) and last["role"] != "tool":
        return says(None, call("double", {"number": 0}))
    if "Double 0" in json.dumps(body["messages"]):
        return says("0")
    if body.get("stop") == ["\nQuestion"] or body.get("stop") == ["\nQuestion:"]:
        return says("Twice that. The answer is 2.")
    if "Now we can answer" in first:
        return says("Action: Now we can answer the question: How many are in two?")
    if last["role"] == "tool" or last["content"].startswith("Observation: "):
        return says("Matched: none\nThought: That is all.\nFinal Answer: 2")
    action = 'Action: sql({"query": "SELECT count(*) FROM mugs"})'
    return says(f"Thought: Count them.\n{action}\nPredictions:\n1. If it gives 3, then answer.")


def tree_search_on_a_database(out):
    agent = Agent(MODEL, [Database("mugs.csv")], tool_calls="text", instructions="Be brief.", max_steps=3, seed=5)
    evaluate_sync(agent, "tasks.csv", "react+bfs:width=2:samples=2,preact+mcts:iterations=2:samples=2", out=out)


def gsm8k(out):
    agent = Agent(load_model(MODEL, max_tokens=200))
    strategies = "cot,vote:samples=2,bfs:samples=2"
    evaluate_sync(agent, "gsm8k", strategies, data="data", environment_options={"samples": 2}, out=out)


def db_benchmark(out):
    evaluate_sync(Agent(MODEL, tool_calls="text"), "db", "react,preact", data="data", out=out)


def own_functions(out):
    agent = Agent(MODEL, [user_code.double], verify=user_code.verify, max_tokens=9000)
    strategies = "react+reflexion:trials=2,act+retry:trials=2,preact+refine:rounds=1"
    evaluate_sync(agent, [("Double 0", "0")], strategies, scorer=user_code.score, repeats=2, out=out)


def own_environment(out):
    agent = Agent(MODEL, environment=user_code.Stairs, environment_options={"height": 3})
    tasks = [{"question": f"Reach flat {number}."} for number in range(4)]
    evaluate_sync(agent, tasks, "act+bfs:evaluator=reward:merge=false", out=out)


def one_question(out):
    command = ["run", "How many mugs are there?", "-m", MODEL, "--tool-calls", "text", "--db", "mugs.csv"]
    done = forestep(*command, "--calculator", "-s", "preact", "--out", out)
    assert done.stdout == "2\n", done.stderr


def gold_graphs(out):
    done = forestep("encoder", "collect", "gsm8k", "--from", "gold", "-m", MODEL, "--data", "data", "--out", out)
    assert done.returncode == 0, done.stderr


def without_naming_a_folder():
    """Gives the folder that the command chose."""
    done = forestep("eval", "tasks.csv", "-m", MODEL, "--tool-calls", "text", "--db", "mugs.csv", "--json")
    assert done.returncode == 0, done.stderr
    return Path(json.loads(done.stdout)["runs"][0]["folder"])


SCENARIOS = [tree_search_on_a_database, gsm8k, db_benchmark, own_functions, own_environment, one_question, gold_graphs]
