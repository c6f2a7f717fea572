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
INSERT INTO "episodes" VALUES('522c378f87a3e310329fdb05','act','2b437d9c',0,'error',NULL,NULL,NULL,'This episode had already run pay({"amount": 1}), and its replay now differs from the record, so it was stopped before it could write again. Something that the model is shown has changed. Undo that, or check what was written and choose a new --out.',NULL,NULL,0,2,372,5,0,NULL,8.33587900001475645694e-03,0,0,'act',NULL,NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {"clock": {"code": "<lambda> (source 3fb5dd65)", "parameters": [], "read-only": true}, "pay": {"code": "pay (source b01cb621)", "parameters": ["amount"], "read-only": false}}}');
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
INSERT INTO "model_calls" VALUES('522c378f87a3e310329fdb05','f8a1a18e752eb3170c931871-1','afd04273586128b157ee2921','1808d7b6f4c189dc224b76dd',NULL,182,'{"text":"Action: pay({\"amount\": 100})","usage":{"calls":1,"input_tokens":179,"output_tokens":3},"seconds":0.00021701399998619308,"key":"f8a1a18e752eb3170c931871-1"}');
INSERT INTO "model_calls" VALUES('522c378f87a3e310329fdb05','8b093a40cfcebf33414073bb-1','3078a1c1c58676e304c918a4','1808d7b6f4c189dc224b76dd',NULL,195,'{"text":"Action: clock({})","usage":{"calls":1,"input_tokens":193,"output_tokens":2},"seconds":0.00016719900008865807,"key":"8b093a40cfcebf33414073bb-1"}');
INSERT INTO "model_calls" VALUES('522c378f87a3e310329fdb05','3b193125a69e811e6af26421-1','fbb1f235b4edce2e902c9c6b','1808d7b6f4c189dc224b76dd',NULL,200,'{"text":"Action: pay({\"amount\": 1})","usage":{"calls":1,"input_tokens":197,"output_tokens":3},"seconds":0.0001546309999866935,"key":"3b193125a69e811e6af26421-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('ef5aeb8d7fbc8c6f6fe87af0','{"instructions": "", "examples": []}');
INSERT INTO "pieces" VALUES('1ed6c523a21d59c5d04c2839','{"role":"system","content":"You solve a task one step at a time.\n\nYour tools:\n- pay\n    \"amount\" (integer)\n- clock\n\nTo act, reply in this form and stop. You will get the result as an observation.\nAction: tool_name({\"argument\": value})\n\nWhen you know the answer, reply in this form:\nFinal Answer: the answer","calls":[],"call_id":null,"raw":null}');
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
INSERT INTO "pieces" VALUES('3597c0f9f070f78120c9562a','{"role":"user","content":"The tools in those examples are gone. From now on, use only pay and clock.\n\nQuestion: Pay.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('ff854f089b168e617bc9e4b6','{"role":"assistant","content":"Action: pay({\"amount\": 100})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('7f51dfe69364739053814a71','{"role":"user","content":"Observation: The user refused this call, so it did not run.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('7d8cb894b87d4da5f01e853b','{"role":"assistant","content":"Action: clock({})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('9f3a5c5485b44c80aac9520b','{"role":"user","content":"Observation: 6","calls":[],"call_id":null,"raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "prompt_inputs" VALUES('522c378f87a3e310329fdb05','ef5aeb8d7fbc8c6f6fe87af0');
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('2b437d9c','Pay.',NULL,'{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('0ae84e5adc42d2acc5d88a12',NULL,'1ed6c523a21d59c5d04c2839');
INSERT INTO "threads" VALUES('0b4a00bdc960a19432ae5070','3078a1c1c58676e304c918a4','7d8cb894b87d4da5f01e853b');
INSERT INTO "threads" VALUES('18e4e2f8b732f606189f3eea','39acae400a158818a523f729','a5bc6c8927b9bf7ac430b202');
INSERT INTO "threads" VALUES('3078a1c1c58676e304c918a4','3b0aea54525d27d9b414988e','7f51dfe69364739053814a71');
INSERT INTO "threads" VALUES('342e2806d7f73370a78caa3b','3a0062a6056a91bf6b81576e','64ceb09b074c16cfed46d14e');
INSERT INTO "threads" VALUES('39acae400a158818a523f729','83c194c9288cbf26242cd42b','97964388c5d62dc5f9cbc7db');
INSERT INTO "threads" VALUES('3a0062a6056a91bf6b81576e','42ee32a21d9518063e678962','0bf2de9ddc4aae42c538b13a');
INSERT INTO "threads" VALUES('3a02d1281b36f4c8082b63bf','342e2806d7f73370a78caa3b','4092a52c429537d1196180e4');
INSERT INTO "threads" VALUES('3b0aea54525d27d9b414988e','afd04273586128b157ee2921','ff854f089b168e617bc9e4b6');
INSERT INTO "threads" VALUES('3b478a84608f66360750be1b','fe01a031cd4d12ffadef8eac','0c3fa05a9626cdb8a549c84e');
INSERT INTO "threads" VALUES('3e331b9e540427a4d7b48cc7','3a02d1281b36f4c8082b63bf','418225dd1683a05d8978a399');
INSERT INTO "threads" VALUES('42ee32a21d9518063e678962','486d7d27409b7047890edbfc','d8cbfb5aca5da0748bcfba2e');
INSERT INTO "threads" VALUES('486d7d27409b7047890edbfc','3b478a84608f66360750be1b','0fcd11628fc854ca172264af');
INSERT INTO "threads" VALUES('67e07d9a80c3cff6088a33cd','18e4e2f8b732f606189f3eea','a6edbf35b97f7d9043f9ca89');
INSERT INTO "threads" VALUES('83c194c9288cbf26242cd42b','d71d6c69f58ff16f5ab082a7','0b7b042136c6babe74e1cfbc');
INSERT INTO "threads" VALUES('a4064c8d9dcf48bd9bae7911','d9ce0e5a95fe41d6e90ca08f','2df3e2c3581dfca3451ab340');
INSERT INTO "threads" VALUES('afd04273586128b157ee2921','3e331b9e540427a4d7b48cc7','3597c0f9f070f78120c9562a');
INSERT INTO "threads" VALUES('bbfb8311193dc09c343c3e9c','c4234b1487616d35c0cb7578','a122dd903d817ec7de4555ff');
INSERT INTO "threads" VALUES('c4234b1487616d35c0cb7578','c614dda94938a787c9708ef0','8298a7a1689493ed9fb9fc55');
INSERT INTO "threads" VALUES('c614dda94938a787c9708ef0','0ae84e5adc42d2acc5d88a12','a124c84ef6a8e1b8e3e46daa');
INSERT INTO "threads" VALUES('c6840bed419086ac326457ca','bbfb8311193dc09c343c3e9c','6113147c3b8d5afec73a6de1');
INSERT INTO "threads" VALUES('d0c7573ba4d73e4c2f7b1943','c6840bed419086ac326457ca','2d8d18933d6d518ecaff514e');
INSERT INTO "threads" VALUES('d71d6c69f58ff16f5ab082a7','a4064c8d9dcf48bd9bae7911','72ef8ae57a71d21649774be1');
INSERT INTO "threads" VALUES('d9ce0e5a95fe41d6e90ca08f','d0c7573ba4d73e4c2f7b1943','14338dc0c2a3d02ed5fb87b3');
INSERT INTO "threads" VALUES('fbb1f235b4edce2e902c9c6b','0b4a00bdc960a19432ae5070','9f3a5c5485b44c80aac9520b');
INSERT INTO "threads" VALUES('fe01a031cd4d12ffadef8eac','67e07d9a80c3cff6088a33cd','8d3e9f85b50852196f296245');
CREATE TABLE tool_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- a digest of the call and of how often the episode has made it
    call TEXT NOT NULL,
    result TEXT,  -- NULL from just before a write runs until it returns
    failed INTEGER,
    PRIMARY KEY (episode, key)
);
INSERT INTO "tool_calls" VALUES('522c378f87a3e310329fdb05','158283c5413c56fdac601495','pay({"amount": 100})','The user refused this call, so it did not run.',1);
INSERT INTO "tool_calls" VALUES('522c378f87a3e310329fdb05','c8fe892eea34535b44164f33','pay({"amount": 1})','paid',0);
CREATE TABLE traces (
    episode TEXT PRIMARY KEY,
    steps TEXT NOT NULL,  -- JSON list of Step
    last INTEGER NOT NULL,  -- the end of the chosen path
    events TEXT NOT NULL  -- JSON list of [kind, step id, detail], in order
);
INSERT INTO "traces" VALUES('522c378f87a3e310329fdb05','[{"kind":"task","text":"Pay."},{"kind":"step","calls":[{"tool":"pay","args":{"amount":100},"id":"call_1_0","observation":"The user refused this call, so it did not run.","failed":true}],"id":1,"parent":0,"depth":1,"model_calls":["f8a1a18e752eb3170c931871-1"]},{"kind":"step","calls":[{"tool":"clock","args":{},"id":"call_2_0","observation":"7"}],"id":2,"parent":1,"depth":2,"model_calls":["8b093a40cfcebf33414073bb-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "f8a1a18e752eb3170c931871-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "8b093a40cfcebf33414073bb-1"], ["step_added", 2, null], ["tool_call", 2, "call_2_0"]]');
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
INSERT INTO "variants" VALUES('act','act',0,'[]','','act','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {"clock": {"code": "<lambda> (source 3fb5dd65)", "parameters": [], "read-only": true}, "pay": {"code": "pay (source b01cb621)", "parameters": ["amount"], "read-only": false}}}','{"the description of clock": "\n{\n \"additionalProperties\": false,\n \"properties\": {},\n \"type\": \"object\"\n}", "the description of pay": "\n{\n \"additionalProperties\": false,\n \"properties\": {\n  \"amount\": {\n   \"type\": \"integer\"\n  }\n },\n \"required\": [\n  \"amount\"\n ],\n \"type\": \"object\"\n}", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to the tool pay": "", "the list of arguments bound to verify": ""}',NULL,1,NULL,NULL,1);
COMMIT;
