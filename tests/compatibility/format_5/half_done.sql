PRAGMA application_id = 1179866192;
PRAGMA user_version = 5;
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
    dollars REAL,  -- NULL if unknown
    seconds REAL NOT NULL,
    unsure INTEGER NOT NULL DEFAULT 0,
    refused INTEGER NOT NULL DEFAULT 0,
    variant TEXT NOT NULL DEFAULT '',
    reason TEXT,
    user_usage TEXT,  -- JSON Usage, if a model played the user
    error_code TEXT,  -- diverged, scorer_failed, user_failed, or NULL for any other error
    shortfall TEXT,  -- JSON Shortfall: what the scorer found wrong
    out_of_turns INTEGER NOT NULL DEFAULT 0,
    checks TEXT  -- JSON: each check's value, by its name
);
INSERT INTO "episodes" VALUES('ad9c35f53931271dd6292da5','act','1',0,'answered',1.0,'4','4',NULL,NULL,NULL,0,2,463,5,0,NULL,5.59738319989264709874e-02,0,0,'act',NULL,NULL,NULL,NULL,0,'{"auto": 1.0}');
INSERT INTO "episodes" VALUES('4a10e73bbc1a462247f99507','act','2',0,'service_error',0.0,NULL,NULL,'The script has no reply left.',NULL,NULL,0,1,229,2,0,NULL,4.36848199933592695742e-03,0,0,'act',NULL,NULL,NULL,NULL,0,NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": null, "environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "scorer": "auto", "seed": 0, "tool calls": "auto", "tools": {"calculator": {"code": "calculator", "parameters": ["expression"], "read-only": true}}}');
INSERT INTO "facts" VALUES('details','{}');
INSERT INTO "facts" VALUES('conversation','{}');
INSERT INTO "facts" VALUES('repeats','1');
INSERT INTO "facts" VALUES('latest','["act"]');
INSERT INTO "facts" VALUES('stopped','null');
INSERT INTO "facts" VALUES('saved agents','{"act": {"text": "# Pass model to Agent.from_file, since a file cannot hold that.\nversion: 1\nstrategy: act\ntools:\n- forestep.tools.calculator:calculator\nneeds:\n- model\n", "digests": {}}}');
INSERT INTO "facts" VALUES('winner','"act"');
CREATE TABLE judgements (
    judge TEXT NOT NULL,
    metric TEXT NOT NULL,  -- diversity or direction
    episode TEXT NOT NULL,
    part INTEGER NOT NULL,  -- direction: the step's id; diversity: 0 if this episode was shown first, else 1
    rival TEXT NOT NULL,  -- diversity: the other variant, after its run's name if that is another
    score REAL,  -- NULL if the reply could not be read
    rival_score REAL,
    request TEXT NOT NULL,  -- a digest
    reply TEXT NOT NULL,
    failed INTEGER NOT NULL DEFAULT 0,  -- the judge did not reply, and `reply` says why
    PRIMARY KEY (judge, metric, episode, part, rival)
);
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
INSERT INTO "model_calls" VALUES('ad9c35f53931271dd6292da5','c3b94d0e8cb7957832d9364f-1','ed8e4c34fdc6504dc59de761','1808d7b6f4c189dc224b76dd',NULL,231,'{"text":"Action: calculator(2*2)","usage":{"calls":1,"input_tokens":229,"output_tokens":2},"seconds":0.00010287199984304607,"key":"c3b94d0e8cb7957832d9364f-1"}');
INSERT INTO "model_calls" VALUES('ad9c35f53931271dd6292da5','ce3741ebf447773f75defa7d-1','915daf3d4d617ef1447c9c5c','1808d7b6f4c189dc224b76dd',NULL,237,'{"text":"Final Answer: 4","usage":{"calls":1,"input_tokens":234,"output_tokens":3},"seconds":0.00008455899842374492,"key":"ce3741ebf447773f75defa7d-1"}');
INSERT INTO "model_calls" VALUES('4a10e73bbc1a462247f99507','f16c35bcddfe9bce78a41e66-1','283c36e51d4f44d9046f5269','1808d7b6f4c189dc224b76dd',NULL,231,'{"text":"Action: calculator(2*3)","usage":{"calls":1,"input_tokens":229,"output_tokens":2},"seconds":0.00006344800021906849,"key":"f16c35bcddfe9bce78a41e66-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('839cc5dceae2e4054d495d8c','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 2.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('418225dd1683a05d8978a399','{"role":"assistant","content":"Final Answer: 54","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('4092a52c429537d1196180e4','{"role":"user","content":"Observation: 54","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('64ceb09b074c16cfed46d14e','{"role":"assistant","content":"Action: work_out({\"expression\": \"135 / 2.5\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0bf2de9ddc4aae42c538b13a','{"role":"user","content":"Observation: distance / time","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d8cbfb5aca5da0748bcfba2e','{"role":"assistant","content":"Action: find_rule({\"quantity\": \"speed\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0fcd11628fc854ca172264af','{"role":"user","content":"Question: A van drives 135 km in 2.5 hours. What is its speed?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0c3fa05a9626cdb8a549c84e','{"role":"assistant","content":"Final Answer: Tartu","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('8d3e9f85b50852196f296245','{"role":"user","content":"Observation: {\"id\": 408, \"city\": \"Tartu\"}","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a6edbf35b97f7d9043f9ca89','{"role":"assistant","content":"Action: find_author({\"id\": 408})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a5bc6c8927b9bf7ac430b202','{"role":"user","content":"Observation: {\"title\": \"Salt Roads\", \"author_id\": 408}","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('97964388c5d62dc5f9cbc7db','{"role":"assistant","content":"Action: find_book({\"title\": \"Salt Roads\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0b7b042136c6babe74e1cfbc','{"role":"user","content":"Question: Which city does the author of Salt Roads live in?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('72ef8ae57a71d21649774be1','{"role":"assistant","content":"Final Answer: 18","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2df3e2c3581dfca3451ab340','{"role":"user","content":"Observation: 18","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('14338dc0c2a3d02ed5fb87b3','{"role":"assistant","content":"Action: work_out({\"expression\": \"50 - 32\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2d8d18933d6d518ecaff514e','{"role":"user","content":"Observation: 32","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('6113147c3b8d5afec73a6de1','{"role":"assistant","content":"Action: work_out({\"expression\": \"11 + 3.5 * 6\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a122dd903d817ec7de4555ff','{"role":"user","content":"Observation: 11 + 3.5 * weight","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('8298a7a1689493ed9fb9fc55','{"role":"assistant","content":"Action: find_rule({\"service\": \"air\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a124c84ef6a8e1b8e3e46daa','{"role":"user","content":"Question: I post a parcel of 6 kg by air, and pay with a 50 dollar note. How much change do I get?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('17359159db341467d08b22a7','{"role":"system","content":"You solve a task one step at a time.\n\nYour tools:\n- calculator: Work out an arithmetic expression. It knows + - * / **, pi, and functions such as sqrt, cos, log and round.\n    \"expression\" (string): Numbers and operators only, with no variables or units.\n\nTo act, reply in this form and stop. You will get the result as an observation.\nAction: tool_name({\"argument\": value})\n\nWhen you know the answer, reply in this form:\nFinal Answer: the answer\nUse that form for all that you say to the user, also to ask for something that only they can tell you.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('52cd2719f3ce1ad34206dd93','{"role":"user","content":"Observation: 4","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('5622f8aed4525cb7d6d31a6f','{"role":"assistant","content":"Action: calculator({\"expression\": \"2*2\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('6d755b41ee0d3b36e7bb904d','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 3.","calls":[],"call_id":null,"raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('1','Double 2.','4','{}','[]',NULL);
INSERT INTO "tasks" VALUES('2','Double 3.','6','{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('15117d1c55b22f3e193b114f','9644fc52226172f1b1b505a5','d8cbfb5aca5da0748bcfba2e');
INSERT INTO "threads" VALUES('1f0391435e7a062d65e37316','54d5f8f759c51ae805799e94','4092a52c429537d1196180e4');
INSERT INTO "threads" VALUES('283c36e51d4f44d9046f5269','c3ae9df0f6ba5ddbacddf270','6d755b41ee0d3b36e7bb904d');
INSERT INTO "threads" VALUES('3a03e778f2b3427cdf50cf2c','f83a71d6bc0fc304de23ce92','8d3e9f85b50852196f296245');
INSERT INTO "threads" VALUES('3aae454721a70bff083e054a','ed8e4c34fdc6504dc59de761','5622f8aed4525cb7d6d31a6f');
INSERT INTO "threads" VALUES('411c704df43feb4ecf18fe3f','59116b3d1e3e1d1f250dbff2','2df3e2c3581dfca3451ab340');
INSERT INTO "threads" VALUES('54d5f8f759c51ae805799e94','af01e79962b5d23e43ad7d91','64ceb09b074c16cfed46d14e');
INSERT INTO "threads" VALUES('59116b3d1e3e1d1f250dbff2','d48d221be21e8734bcfeafff','14338dc0c2a3d02ed5fb87b3');
INSERT INTO "threads" VALUES('724884afab5da1d2ee1da3bd','8d64eb2be6295379b0d135f0','0b7b042136c6babe74e1cfbc');
INSERT INTO "threads" VALUES('8d64eb2be6295379b0d135f0','411c704df43feb4ecf18fe3f','72ef8ae57a71d21649774be1');
INSERT INTO "threads" VALUES('915daf3d4d617ef1447c9c5c','3aae454721a70bff083e054a','52cd2719f3ce1ad34206dd93');
INSERT INTO "threads" VALUES('9644fc52226172f1b1b505a5','d1219a08c6acfc2e91c6e02c','0fcd11628fc854ca172264af');
INSERT INTO "threads" VALUES('966dac01fe20baab5889ea52','d08129c64f23e40cdc877884','a122dd903d817ec7de4555ff');
INSERT INTO "threads" VALUES('9d2fc973bde88852adebce6c','db0706b81bceb9da3c467476','a124c84ef6a8e1b8e3e46daa');
INSERT INTO "threads" VALUES('a03e373e59aaffddbbf857f3','c1a09d19169548ca7b12ce46','a5bc6c8927b9bf7ac430b202');
INSERT INTO "threads" VALUES('af01e79962b5d23e43ad7d91','15117d1c55b22f3e193b114f','0bf2de9ddc4aae42c538b13a');
INSERT INTO "threads" VALUES('bdd503e80fa13fc056b5430b','966dac01fe20baab5889ea52','6113147c3b8d5afec73a6de1');
INSERT INTO "threads" VALUES('c1a09d19169548ca7b12ce46','724884afab5da1d2ee1da3bd','97964388c5d62dc5f9cbc7db');
INSERT INTO "threads" VALUES('c3ae9df0f6ba5ddbacddf270','1f0391435e7a062d65e37316','418225dd1683a05d8978a399');
INSERT INTO "threads" VALUES('d08129c64f23e40cdc877884','9d2fc973bde88852adebce6c','8298a7a1689493ed9fb9fc55');
INSERT INTO "threads" VALUES('d1219a08c6acfc2e91c6e02c','3a03e778f2b3427cdf50cf2c','0c3fa05a9626cdb8a549c84e');
INSERT INTO "threads" VALUES('d48d221be21e8734bcfeafff','bdd503e80fa13fc056b5430b','2d8d18933d6d518ecaff514e');
INSERT INTO "threads" VALUES('db0706b81bceb9da3c467476',NULL,'17359159db341467d08b22a7');
INSERT INTO "threads" VALUES('ed8e4c34fdc6504dc59de761','c3ae9df0f6ba5ddbacddf270','839cc5dceae2e4054d495d8c');
INSERT INTO "threads" VALUES('f83a71d6bc0fc304de23ce92','a03e373e59aaffddbbf857f3','a6edbf35b97f7d9043f9ca89');
CREATE TABLE tool_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- a digest of the call and of how often the episode has made it
    call TEXT NOT NULL,
    result TEXT,  -- NULL from just before a write runs until it returns
    failed INTEGER,  -- NULL beside a result for a write that timed out, and may yet have worked
    refused INTEGER,  -- by an approver, so it never ran
    PRIMARY KEY (episode, key)
);
INSERT INTO "tool_calls" VALUES('ad9c35f53931271dd6292da5','e87324458cac79dcdfc5e44f','calculator({"expression": "2*2"})','4',0,0);
INSERT INTO "tool_calls" VALUES('4a10e73bbc1a462247f99507','caca1f92a065ee8335fa70f5','calculator({"expression": "2*3"})','6',0,0);
CREATE TABLE traces (
    episode TEXT PRIMARY KEY,
    steps TEXT NOT NULL,  -- JSON list of Step
    last INTEGER NOT NULL,  -- the end of the chosen path
    events TEXT NOT NULL  -- JSON list of [kind, step id, detail], in order
);
INSERT INTO "traces" VALUES('ad9c35f53931271dd6292da5','[{"kind":"task","text":"Double 2."},{"kind":"step","calls":[{"tool":"calculator","args":{"expression":"2*2"},"id":"call_1_0","observation":"4"}],"id":1,"parent":0,"depth":1,"model_calls":["c3b94d0e8cb7957832d9364f-1"]},{"kind":"answer","answer":"4","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["ce3741ebf447773f75defa7d-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "c3b94d0e8cb7957832d9364f-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "ce3741ebf447773f75defa7d-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('4a10e73bbc1a462247f99507','[{"kind":"task","text":"Double 3."},{"kind":"step","calls":[{"tool":"calculator","args":{"expression":"2*3"},"id":"call_1_0","observation":"6"}],"id":1,"parent":0,"depth":1,"model_calls":["f16c35bcddfe9bce78a41e66-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "f16c35bcddfe9bce78a41e66-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"]]');
CREATE TABLE variants (
    key TEXT PRIMARY KEY,  -- its name or else its strategy, with " #2" for a later version. Episode ids come from it.
    strategy TEXT NOT NULL,  -- the resolved string
    oracle INTEGER NOT NULL,
    privileges TEXT NOT NULL,  -- JSON list: what else it was told that a shipped agent would not know
    code TEXT NOT NULL,  -- a digest of the user's functions that the strategy holds
    written TEXT,  -- the strategy as the user wrote it
    setup TEXT NOT NULL,  -- JSON: the agent's model, tools, instructions and limits
    details TEXT NOT NULL,  -- JSON: further texts that tell agents apart. A null is never compared.
    name TEXT,  -- the user's
    version INTEGER NOT NULL,  -- counts the agents that have had this name, or no name
    source TEXT,  -- the name of its agent file
    samples INTEGER,  -- whether any of its requests is sampled; NULL if unknown
    planned INTEGER NOT NULL  -- how many episodes it is meant to have
);
INSERT INTO "variants" VALUES('act','act',0,'[]','','act','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {"calculator": {"code": "calculator", "parameters": ["expression"], "read-only": true}}}','{"approve": "none", "the code behind its checks": "", "the code behind its environment": "", "the code behind its model": "", "the code behind its scorer": "", "the code behind its tools": "", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to the tool calculator": "", "the list of arguments bound to verify": ""}',NULL,1,NULL,0,2);
COMMIT;
