-- A scripted run as format 1 stored it. Every later release must open it whole, so it is never regenerated.
PRAGMA application_id = 1179866192;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE episodes (
    id TEXT PRIMARY KEY,
    strategy TEXT NOT NULL,
    task TEXT NOT NULL,
    repeat INTEGER NOT NULL,
    status TEXT NOT NULL,
    score REAL,
    answer TEXT,
    extracted TEXT,
    error TEXT,
    unfinished_writes TEXT,
    warning TEXT,
    last_call_failed INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    dollars REAL,
    seconds REAL NOT NULL
);
INSERT INTO "episodes" VALUES('2e052dd3f8f87a7c61adeb40','preact+reflexion:trials=2:temperature=0.7:feedback=oracle','1',0,'answered',1.0,'2','2',NULL,NULL,NULL,0,4,547,25,0,NULL,3.71386960005111177451e-02);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": null, "environment": null, "examples": "a57ac3419aaa01796dd78c00", "instructions": "", "judge": null, "limits": {"max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "scorer": "auto", "seed": 0, "tool calls": "auto", "tools": {"add": {"code": "add", "parameters": ["a", "b"], "read-only": false}}}');
INSERT INTO "facts" VALUES('repeats','1');
CREATE TABLE model_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- the request's digest and its sample number
    thread TEXT NOT NULL,
    fields TEXT NOT NULL,
    seed INTEGER,
    tokens INTEGER NOT NULL,
    reply TEXT NOT NULL,  -- JSON Reply
    PRIMARY KEY (episode, key)
);
INSERT INTO "model_calls" VALUES('2e052dd3f8f87a7c61adeb40','579a719a403304398e217eeb-1','f565dbc8714455c94f84aacb','1808d7b6f4c189dc224b76dd',NULL,147,'{"text":"Thought: Sum.\nAction: add(1, 1)\nPredictions:\n1. If a sum comes, then answer.","usage":{"calls":1,"input_tokens":134,"output_tokens":13},"seconds":0.00009024600058182841,"key":"579a719a403304398e217eeb-1"}');
INSERT INTO "model_calls" VALUES('2e052dd3f8f87a7c61adeb40','4b6b5475371b45537166a3c1-1','56ec16f4352c8872346166a4','1808d7b6f4c189dc224b76dd',NULL,156,'{"text":"Matched: none\nFinal Answer: 3","usage":{"calls":1,"input_tokens":151,"output_tokens":5},"seconds":0.000057235999520344194,"key":"4b6b5475371b45537166a3c1-1"}');
INSERT INTO "model_calls" VALUES('2e052dd3f8f87a7c61adeb40','412cc05fb95f7c78ffdd4283-1','4e8cce9c80de13e8022f1f08','3ed44b02555094bbf8c4fe53',NULL,92,'{"text":"Plan: copy the sum.","usage":{"calls":1,"input_tokens":88,"output_tokens":4},"seconds":0.00007494300007238053,"key":"412cc05fb95f7c78ffdd4283-1"}');
INSERT INTO "model_calls" VALUES('2e052dd3f8f87a7c61adeb40','07d3d041c092c1ac7b4313bf-1','a2d8a17d973e15d5d15d704f','df8c4823a24eafb596a01311',794959905,177,'{"text":"Final Answer: 2","usage":{"calls":1,"input_tokens":174,"output_tokens":3},"seconds":0.0000772460007283371,"key":"07d3d041c092c1ac7b4313bf-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('9d5e55f9ed61b74edd9c0f80','{"role":"system","content":"You solve a task one step at a time.\n\nYour tools:\n- add\n    \"a\" (integer)\n    \"b\" (integer)\n\nTo act, reply in this form and stop. You will get the result as an observation.\nThought: what you know so far, and what to do next\nAction: tool_name({\"argument\": value})\nPredictions:\n1. If one kind of result comes back, then what you will do.\n2. If another kind comes back, then what you will do.\n\nAfter each observation, begin with \"Matched:\" and the number of the prediction that came true, and follow its plan. If none did, write \"Matched: none\", work out why, and make a new plan.\n\nWhen you know the answer, reply in this form:\nThought: how you know\nFinal Answer: the answer","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('993f6b2a07a55efb2ab098d6','{"role":"user","content":"Question: 0+0?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('c95bbc43a5e6df34452b27ae','{"role":"assistant","content":"Action: add(0, 0)","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('ccbbdccc59097cac7b52968e','{"role":"user","content":"Observation: 0","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('05fa91d467422b234e9d9356','{"role":"assistant","content":"Final Answer: 0","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('ab416416598519af67b7b2e1','{"role":"user","content":"Question: 1+1?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('580e6825fa6ca5403471f954','{"role":"assistant","content":"Thought: Sum.\nAction: add({\"a\": 1, \"b\": 1})\nPredictions:\n1. If a sum comes, then answer.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0dda9048b5fbba235b096b23','{"role":"user","content":"Observation: 2","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('c251403daf7ef28687146212','{"role":"user","content":"Here is an agent''s attempt at a task.\n\nQuestion: 1+1?\nThought: Sum.\nAction: add({\"a\": 1, \"b\": 1})\nPredictions:\n1. If a sum comes, then answer.\nObservation: 2\nMatched: none\nFinal Answer: 3\n\nThis attempt failed. The answer is wrong.\n\nThe agent will start again, and will see nothing of this attempt except what you write now. In a few sentences, say what most likely went wrong, and then give a short plan that avoids it. Reply in this form:\nDiagnosis: what went wrong\nPlan: what to do differently","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('3ed44b02555094bbf8c4fe53','{"purpose": "reflect", "stop": [], "grammar": "start: \"Diagnosis: \" /[^\\s][^\\n]{0,399}/ \"\\nPlan: \" /[^\\s][^\\n]{0,399}/", "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('269272815b3bbd07694ea482','{"role":"user","content":"Question: 1+1?\n\nAn earlier attempt at this task failed. Your notes from it:\nPlan: copy the sum.\nThat attempt made these calls, and their effects remain. Do not repeat them:\n- add({\"a\": 1, \"b\": 1}) returned: 2\nNow solve the task afresh.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('df8c4823a24eafb596a01311','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.7, "max_tokens": null, "continuations": [], "tools": []}');
CREATE TABLE strategies (
    name TEXT PRIMARY KEY,  -- the resolved string
    oracle INTEGER NOT NULL,
    privileges TEXT NOT NULL,  -- JSON list: what else it was told that a shipped agent would not know
    code TEXT NOT NULL  -- a digest of the user's functions that it holds
);
INSERT INTO "strategies" VALUES('preact+reflexion:trials=2:temperature=0.7:feedback=oracle',1,'[]','b11e26dcc862ec9f35b8a338');
CREATE TABLE tasks (id TEXT PRIMARY KEY, question TEXT NOT NULL, answer TEXT, data TEXT NOT NULL);
INSERT INTO "tasks" VALUES('1','1+1?','2','{}');
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('4e8cce9c80de13e8022f1f08',NULL,'c251403daf7ef28687146212');
INSERT INTO "threads" VALUES('56ec16f4352c8872346166a4','b34c5c0f36fe8f2fbe9993cd','0dda9048b5fbba235b096b23');
INSERT INTO "threads" VALUES('60f4c3a48fe9304c34ffb59d','9bd09302688a71b6c1c3fbd1','993f6b2a07a55efb2ab098d6');
INSERT INTO "threads" VALUES('84622dbb5068b6da066f979c','f8701c1d4f292c3687803fc0','ccbbdccc59097cac7b52968e');
INSERT INTO "threads" VALUES('9bd09302688a71b6c1c3fbd1',NULL,'9d5e55f9ed61b74edd9c0f80');
INSERT INTO "threads" VALUES('a2d8a17d973e15d5d15d704f','c8931b1b76eb8b2f6ad9763b','269272815b3bbd07694ea482');
INSERT INTO "threads" VALUES('b34c5c0f36fe8f2fbe9993cd','f565dbc8714455c94f84aacb','580e6825fa6ca5403471f954');
INSERT INTO "threads" VALUES('c8931b1b76eb8b2f6ad9763b','84622dbb5068b6da066f979c','05fa91d467422b234e9d9356');
INSERT INTO "threads" VALUES('f565dbc8714455c94f84aacb','c8931b1b76eb8b2f6ad9763b','ab416416598519af67b7b2e1');
INSERT INTO "threads" VALUES('f8701c1d4f292c3687803fc0','60f4c3a48fe9304c34ffb59d','c95bbc43a5e6df34452b27ae');
CREATE TABLE tool_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- a digest of the call and of how often the episode has made it
    call TEXT NOT NULL,
    result TEXT,  -- NULL from just before a write runs until it returns
    failed INTEGER,
    PRIMARY KEY (episode, key)
);
INSERT INTO "tool_calls" VALUES('2e052dd3f8f87a7c61adeb40','ff9f476f452f053f503b1f46','add({"a": 1, "b": 1})','2',0);
CREATE TABLE traces (
    episode TEXT PRIMARY KEY,
    steps TEXT NOT NULL,  -- JSON list of Step
    last INTEGER NOT NULL,  -- the end of the chosen path
    events TEXT NOT NULL  -- JSON list of [kind, step id, detail], in order
);
INSERT INTO "traces" VALUES('2e052dd3f8f87a7c61adeb40','[{"kind":"task","text":"1+1?"},{"kind":"step","thought":"Sum.","calls":[{"tool":"add","args":{"a":1,"b":1},"id":"call_1_0","observation":"2"}],"predictions":[{"outcome":"a sum comes","plan":"answer"}],"surprise":true,"id":1,"parent":0,"depth":1,"model_calls":["579a719a403304398e217eeb-1"]},{"kind":"answer","answer":"3","verdict":0,"ending":"answered","feedback":"The answer is wrong.","value":0.0,"id":2,"parent":1,"depth":2,"model_calls":["4b6b5475371b45537166a3c1-1"]},{"kind":"reflection","text":"Plan: copy the sum.","notice":"That attempt made these calls, and their effects remain. Do not repeat them:\n- add({\"a\": 1, \"b\": 1}) returned: 2","about":2,"id":3,"parent":0,"depth":1,"model_calls":["412cc05fb95f7c78ffdd4283-1"]},{"kind":"answer","answer":"2","ending":"answered","id":4,"parent":3,"depth":2,"model_calls":["07d3d041c092c1ac7b4313bf-1"]}]',4,'[["step_added", 0, null], ["model_call", null, "579a719a403304398e217eeb-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "4b6b5475371b45537166a3c1-1"], ["step_added", 2, null], ["step_valued", 2, [0.0, null, 0]], ["model_call", null, "412cc05fb95f7c78ffdd4283-1"], ["step_added", 3, null], ["model_call", null, "07d3d041c092c1ac7b4313bf-1"], ["step_added", 4, null]]');
CREATE TABLE judgements (
    judge TEXT NOT NULL,
    metric TEXT NOT NULL,  -- diversity or direction
    episode TEXT NOT NULL,
    part INTEGER NOT NULL,  -- direction: the step's id; diversity: 0 if this episode was shown first, else 1
    rival TEXT NOT NULL,  -- diversity: the other strategy, after its run's name if that is another
    score REAL,  -- NULL if the reply could not be read
    rival_score REAL,
    request TEXT NOT NULL,  -- a digest
    reply TEXT NOT NULL,
    PRIMARY KEY (judge, metric, episode, part, rival)
);
INSERT INTO "judgements" VALUES('scripted','direction','2e052dd3f8f87a7c61adeb40',4,'',3.0,NULL,'0a1b','Score: 3');
COMMIT;
