PRAGMA application_id = 1179866192;
PRAGMA user_version = 3;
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
    user_usage TEXT  -- JSON Usage, if a model played the user
);
INSERT INTO "episodes" VALUES('50dbbba3e2edafa860978c3e','act','76c9abe6',0,'interrupted',NULL,NULL,NULL,'Interrupted.',NULL,NULL,0,1,179,2,0,NULL,1.10958480000817871768e-02,0,0,'act',NULL,NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {"pay": {"code": "pay (source 29e886df)", "parameters": ["euros"], "read-only": false}}}');
INSERT INTO "facts" VALUES('details','{}');
INSERT INTO "facts" VALUES('conversation','{}');
INSERT INTO "facts" VALUES('repeats','1');
INSERT INTO "facts" VALUES('latest','["act"]');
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
INSERT INTO "model_calls" VALUES('50dbbba3e2edafa860978c3e','c420d9f42187b3e1d4c6abec-1','8cd9fab9334b21bc8b9ceb5a','1808d7b6f4c189dc224b76dd',NULL,181,'{"text":"Action: pay(7)","usage":{"calls":1,"input_tokens":179,"output_tokens":2},"seconds":0.00030496599993057316,"key":"c420d9f42187b3e1d4c6abec-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('ef5aeb8d7fbc8c6f6fe87af0','{"instructions": "", "examples": []}');
INSERT INTO "pieces" VALUES('cd8b6bb507e78bd1756528de','{"role":"system","content":"You solve a task one step at a time.\n\nYour tools:\n- pay: Pay a customer.\n    \"euros\" (integer)\n\nTo act, reply in this form and stop. You will get the result as an observation.\nAction: tool_name({\"argument\": value})\n\nWhen you know the answer, reply in this form:\nFinal Answer: the answer","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a124c84ef6a8e1b8e3e46daa','{"role":"user","content":"Question: I post a parcel of 6 kg by air, and pay with a 50 dollar note. How much change do I get?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('8298a7a1689493ed9fb9fc55','{"role":"assistant","content":"Action: find_rule({\"service\": \"air\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a122dd903d817ec7de4555ff','{"role":"user","content":"Observation: 11 + 3.5 * weight","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('6113147c3b8d5afec73a6de1','{"role":"assistant","content":"Action: work_out({\"expression\": \"11 + 3.5 * 6\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2d8d18933d6d518ecaff514e','{"role":"user","content":"Observation: 32","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('14338dc0c2a3d02ed5fb87b3','{"role":"assistant","content":"Action: work_out({\"expression\": \"50 - 32\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2df3e2c3581dfca3451ab340','{"role":"user","content":"Observation: 18","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('72ef8ae57a71d21649774be1','{"role":"assistant","content":"Final Answer: 18","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0b7b042136c6babe74e1cfbc','{"role":"user","content":"Question: Which city does the author of Salt Roads live in?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('97964388c5d62dc5f9cbc7db','{"role":"assistant","content":"Action: find_book({\"title\": \"Salt Roads\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a5bc6c8927b9bf7ac430b202','{"role":"user","content":"Observation: {\"title\": \"Salt Roads\", \"author_id\": 408}","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a6edbf35b97f7d9043f9ca89','{"role":"assistant","content":"Action: find_author({\"id\": 408})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('8d3e9f85b50852196f296245','{"role":"user","content":"Observation: {\"id\": 408, \"city\": \"Tartu\"}","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0c3fa05a9626cdb8a549c84e','{"role":"assistant","content":"Final Answer: Tartu","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0fcd11628fc854ca172264af','{"role":"user","content":"Question: A van drives 135 km in 2.5 hours. What is its speed?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d8cbfb5aca5da0748bcfba2e','{"role":"assistant","content":"Action: find_rule({\"quantity\": \"speed\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0bf2de9ddc4aae42c538b13a','{"role":"user","content":"Observation: distance / time","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('64ceb09b074c16cfed46d14e','{"role":"assistant","content":"Action: work_out({\"expression\": \"135 / 2.5\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('4092a52c429537d1196180e4','{"role":"user","content":"Observation: 54","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('418225dd1683a05d8978a399','{"role":"assistant","content":"Final Answer: 54","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('417fed288797dd579f2e418f','{"role":"user","content":"The tools in those examples are gone. From now on, use only pay.\n\nQuestion: Pay 7.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "prompt_inputs" VALUES('50dbbba3e2edafa860978c3e','ef5aeb8d7fbc8c6f6fe87af0');
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('76c9abe6','Pay 7.',NULL,'{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('00d6be06efd23988d55d3134','185ce6cbbc9b8256f0fe6f07','2d8d18933d6d518ecaff514e');
INSERT INTO "threads" VALUES('15657efbcce0e0a722c0ac19','c48a8491a428bf3091977fcc','a6edbf35b97f7d9043f9ca89');
INSERT INTO "threads" VALUES('17e05f266865212dabd50a75','ac6614a4229ef5ec9107377a','a122dd903d817ec7de4555ff');
INSERT INTO "threads" VALUES('185ce6cbbc9b8256f0fe6f07','17e05f266865212dabd50a75','6113147c3b8d5afec73a6de1');
INSERT INTO "threads" VALUES('22ce5889e729b1592b5f1d98','e7b9ef1b07f76f24b6276622','0fcd11628fc854ca172264af');
INSERT INTO "threads" VALUES('42ac7ae1c464860aeeba228d','9c380fbccf1572770e711aaf','418225dd1683a05d8978a399');
INSERT INTO "threads" VALUES('446d9191a53e343fa0d8624f','c6081b83f0c2443da118a0a9','0bf2de9ddc4aae42c538b13a');
INSERT INTO "threads" VALUES('589c73ede321a6ba158485cb','ff2dcfb67a0645b0fbe6f40f','2df3e2c3581dfca3451ab340');
INSERT INTO "threads" VALUES('5ab36a09fcc9d104c4b06b5e',NULL,'cd8b6bb507e78bd1756528de');
INSERT INTO "threads" VALUES('8a3e8409cde031785401b2da','589c73ede321a6ba158485cb','72ef8ae57a71d21649774be1');
INSERT INTO "threads" VALUES('8b6096c4fbcf41fcccf36253','5ab36a09fcc9d104c4b06b5e','a124c84ef6a8e1b8e3e46daa');
INSERT INTO "threads" VALUES('8cd9fab9334b21bc8b9ceb5a','42ac7ae1c464860aeeba228d','417fed288797dd579f2e418f');
INSERT INTO "threads" VALUES('8f07dec81183f1ea676697f0','a9fb65f8bd936b998026de86','97964388c5d62dc5f9cbc7db');
INSERT INTO "threads" VALUES('96e5e78ffeef705fc863035b','446d9191a53e343fa0d8624f','64ceb09b074c16cfed46d14e');
INSERT INTO "threads" VALUES('9c380fbccf1572770e711aaf','96e5e78ffeef705fc863035b','4092a52c429537d1196180e4');
INSERT INTO "threads" VALUES('a9fb65f8bd936b998026de86','8a3e8409cde031785401b2da','0b7b042136c6babe74e1cfbc');
INSERT INTO "threads" VALUES('ac6614a4229ef5ec9107377a','8b6096c4fbcf41fcccf36253','8298a7a1689493ed9fb9fc55');
INSERT INTO "threads" VALUES('c48a8491a428bf3091977fcc','8f07dec81183f1ea676697f0','a5bc6c8927b9bf7ac430b202');
INSERT INTO "threads" VALUES('c6081b83f0c2443da118a0a9','22ce5889e729b1592b5f1d98','d8cbfb5aca5da0748bcfba2e');
INSERT INTO "threads" VALUES('e7b9ef1b07f76f24b6276622','f354b065f59fd3cc95fb2d60','0c3fa05a9626cdb8a549c84e');
INSERT INTO "threads" VALUES('f354b065f59fd3cc95fb2d60','15657efbcce0e0a722c0ac19','8d3e9f85b50852196f296245');
INSERT INTO "threads" VALUES('ff2dcfb67a0645b0fbe6f40f','00d6be06efd23988d55d3134','14338dc0c2a3d02ed5fb87b3');
CREATE TABLE tool_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- a digest of the call and of how often the episode has made it
    call TEXT NOT NULL,
    result TEXT,  -- NULL from just before a write runs until it returns
    failed INTEGER,
    PRIMARY KEY (episode, key)
);
INSERT INTO "tool_calls" VALUES('50dbbba3e2edafa860978c3e','f222a2c2ea9211e2758459d6','pay({"euros": 7})','Paid.',0);
CREATE TABLE traces (
    episode TEXT PRIMARY KEY,
    steps TEXT NOT NULL,  -- JSON list of Step
    last INTEGER NOT NULL,  -- the end of the chosen path
    events TEXT NOT NULL  -- JSON list of [kind, step id, detail], in order
);
INSERT INTO "traces" VALUES('50dbbba3e2edafa860978c3e','[{"kind":"task","text":"Pay 7."},{"kind":"step","calls":[{"tool":"pay","args":{"euros":7},"id":"call_1_0","observation":"Paid."}],"id":1,"parent":0,"depth":1,"model_calls":["c420d9f42187b3e1d4c6abec-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "c420d9f42187b3e1d4c6abec-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"]]');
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
INSERT INTO "variants" VALUES('act','act',0,'[]','','act','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {"pay": {"code": "pay (source 29e886df)", "parameters": ["euros"], "read-only": false}}}','{"the description of pay": "Pay a customer.\n{\n \"additionalProperties\": false,\n \"properties\": {\n  \"euros\": {\n   \"type\": \"integer\"\n  }\n },\n \"required\": [\n  \"euros\"\n ],\n \"type\": \"object\"\n}", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to the tool pay": "", "the list of arguments bound to verify": ""}',NULL,1,NULL,NULL,1);
COMMIT;
