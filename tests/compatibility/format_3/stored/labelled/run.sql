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
INSERT INTO "episodes" VALUES('98ab5b6a1e1fdc4e81278478','react','2',0,'answered',0.0,'2','2',NULL,NULL,NULL,0,2,200,20,80,NULL,1.5154593999909593549e-02,0,0,'react','Wrong answer: answered "2", expected "6".',NULL);
INSERT INTO "episodes" VALUES('ade4a4e49e9ee83ca056b4f9','react','1',0,'answered',1.0,'2','2',NULL,NULL,NULL,0,2,200,20,80,NULL,1.85043840000389536726e-02,0,0,'react',NULL,NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": null, "environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "openai:mock", "model options": {"api": "auto", "effort": null, "extra_body": null, "max_tokens": null}, "output type": null, "scorer": "auto", "seed": 0, "tool calls": "auto", "tools": {"price": {"code": "price (source 7322e903)", "parameters": ["item"], "read-only": true}}}');
INSERT INTO "facts" VALUES('details','{"the list of arguments bound to the scorer auto": ""}');
INSERT INTO "facts" VALUES('conversation','{}');
INSERT INTO "facts" VALUES('repeats','1');
INSERT INTO "facts" VALUES('latest','["react"]');
INSERT INTO "facts" VALUES('stopped','null');
INSERT INTO "facts" VALUES('agent files','{"react": "version: 1\nmodel: openai:mock\nstrategy: react\ntools:\n- ../shop.py:price\n"}');
INSERT INTO "facts" VALUES('failure cause f7427fe35a77f40300b75187','{"version": 1, "model": "openai:judge", "evidence": "303b9c06d198b0222dc665cd", "reply": "Cause: It looked up the wrong item.\nFix: Read the question.", "cause": "It looked up the wrong item.", "suggestion": "Read the question.", "group": "It looked up the wrong item."}');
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
INSERT INTO "judgements" VALUES('openai:judge','direction','ade4a4e49e9ee83ca056b4f9',1,'',2.0,NULL,'efbbeab0232ef497d2079ad4','Reason: It is on the way.
Score: 2');
INSERT INTO "judgements" VALUES('openai:judge','direction','ade4a4e49e9ee83ca056b4f9',2,'',NULL,NULL,'eff582761134d362bfc3d82f','(No reply.) openai:judge at 127.0.0.1:33881 answered 400: It was filtered.');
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
INSERT INTO "model_calls" VALUES('ade4a4e49e9ee83ca056b4f9','9dd7a19519e3da23419e06c5-1','41a71875827d83c398f48184','d3c5e9a40dfaa7a6a4026511',NULL,110,'{"calls":[{"id":"c1","name":"price","arguments":"{\"item\": \"mug\"}"}],"usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":null,"tool_calls":[{"id":"c1","type":"function","function":{"name":"price","arguments":"{\"item\": \"mug\"}"}}]},"seconds":0.005120451000038884,"key":"9dd7a19519e3da23419e06c5-1"}');
INSERT INTO "model_calls" VALUES('98ab5b6a1e1fdc4e81278478','12b39c410289e4e727a88b9d-1','2b899e34024b45982434c728','d3c5e9a40dfaa7a6a4026511',NULL,110,'{"calls":[{"id":"c1","name":"price","arguments":"{\"item\": \"mug\"}"}],"usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":null,"tool_calls":[{"id":"c1","type":"function","function":{"name":"price","arguments":"{\"item\": \"mug\"}"}}]},"seconds":0.004819731999987198,"key":"12b39c410289e4e727a88b9d-1"}');
INSERT INTO "model_calls" VALUES('98ab5b6a1e1fdc4e81278478','42daf13a7dd580240820fc3e-1','5069e6627a3a9876f84fd0ad','d3c5e9a40dfaa7a6a4026511',NULL,110,'{"text":"2","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"2"},"seconds":0.0032738659999722586,"key":"42daf13a7dd580240820fc3e-1"}');
INSERT INTO "model_calls" VALUES('ade4a4e49e9ee83ca056b4f9','751823403a7bb55a1a1832cf-1','bbcbb82002c436e5cc37779a','d3c5e9a40dfaa7a6a4026511',NULL,110,'{"text":"2","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"2"},"seconds":0.00969657999996798,"key":"751823403a7bb55a1a1832cf-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('1234bedb4049e908c3566e4c','{"role":"system","content":"You solve a task one step at a time by calling tools. Rely on what they return, and never make up a result.\nWith each call, say in `thought` what you know so far and why this is the next step.\nWhen you know the answer, call `final_answer`.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('cb7ecbf59f360e227e204c14','{"role":"user","content":"Question: A mug?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d3c5e9a40dfaa7a6a4026511','{"purpose": "policy", "stop": [], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": [["price", "Look a price up.", {"additionalProperties": false, "properties": {"thought": {"type": "string", "description": "What you know so far, and why this is the next step."}, "item": {"type": "string"}}, "required": ["thought", "item"], "type": "object"}], ["final_answer", "Give the answer and finish.", {"type": "object", "properties": {"thought": {"type": "string", "description": "What you know so far, and why this is the next step."}, "answer": {"type": "string"}}, "required": ["thought", "answer"]}]]}');
INSERT INTO "pieces" VALUES('b4382919f88e68085b75dd96','{"role":"user","content":"Question: A jug?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('4b5a513d47c126d7abd7afb5','{"role":"assistant","content":"","calls":[{"id":"c1","name":"price","arguments":"{\"item\": \"mug\"}"}],"call_id":null,"raw":{"role":"assistant","content":null,"tool_calls":[{"id":"c1","type":"function","function":{"name":"price","arguments":"{\"item\": \"mug\"}"}}]}}');
INSERT INTO "pieces" VALUES('0687a78be9316d5f97eb4368','{"role":"tool","content":"2","calls":[],"call_id":"c1","raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('1','A mug?','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('2','A jug?','6','{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('1c13d0ff2163bc4d59497416',NULL,'1234bedb4049e908c3566e4c');
INSERT INTO "threads" VALUES('2b899e34024b45982434c728','1c13d0ff2163bc4d59497416','b4382919f88e68085b75dd96');
INSERT INTO "threads" VALUES('3f8df246df66d639fe3e4bb5','2b899e34024b45982434c728','4b5a513d47c126d7abd7afb5');
INSERT INTO "threads" VALUES('41a71875827d83c398f48184','1c13d0ff2163bc4d59497416','cb7ecbf59f360e227e204c14');
INSERT INTO "threads" VALUES('5069e6627a3a9876f84fd0ad','3f8df246df66d639fe3e4bb5','0687a78be9316d5f97eb4368');
INSERT INTO "threads" VALUES('a4b7937671cac10345ed7e92','41a71875827d83c398f48184','4b5a513d47c126d7abd7afb5');
INSERT INTO "threads" VALUES('bbcbb82002c436e5cc37779a','a4b7937671cac10345ed7e92','0687a78be9316d5f97eb4368');
CREATE TABLE tool_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- a digest of the call and of how often the episode has made it
    call TEXT NOT NULL,
    result TEXT,  -- NULL from just before a write runs until it returns
    failed INTEGER,
    PRIMARY KEY (episode, key)
);
INSERT INTO "tool_calls" VALUES('ade4a4e49e9ee83ca056b4f9','6181088881c3f985188027e7','price({"item": "mug"})','2',0);
INSERT INTO "tool_calls" VALUES('98ab5b6a1e1fdc4e81278478','6181088881c3f985188027e7','price({"item": "mug"})','2',0);
CREATE TABLE traces (
    episode TEXT PRIMARY KEY,
    steps TEXT NOT NULL,  -- JSON list of Step
    last INTEGER NOT NULL,  -- the end of the chosen path
    events TEXT NOT NULL  -- JSON list of [kind, step id, detail], in order
);
INSERT INTO "traces" VALUES('98ab5b6a1e1fdc4e81278478','[{"kind":"task","text":"A jug?"},{"kind":"step","calls":[{"tool":"price","args":{"item":"mug"},"id":"c1","observation":"2"}],"id":1,"parent":0,"depth":1,"model_calls":["12b39c410289e4e727a88b9d-1"],"raw":{"role":"assistant","content":null,"tool_calls":[{"id":"c1","type":"function","function":{"name":"price","arguments":"{\"item\": \"mug\"}"}}]}},{"kind":"answer","answer":"2","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["42daf13a7dd580240820fc3e-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "12b39c410289e4e727a88b9d-1"], ["step_added", 1, null], ["tool_call", 1, "c1"], ["model_call", null, "42daf13a7dd580240820fc3e-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('ade4a4e49e9ee83ca056b4f9','[{"kind":"task","text":"A mug?"},{"kind":"step","calls":[{"tool":"price","args":{"item":"mug"},"id":"c1","observation":"2"}],"id":1,"parent":0,"depth":1,"model_calls":["9dd7a19519e3da23419e06c5-1"],"raw":{"role":"assistant","content":null,"tool_calls":[{"id":"c1","type":"function","function":{"name":"price","arguments":"{\"item\": \"mug\"}"}}]}},{"kind":"answer","answer":"2","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["751823403a7bb55a1a1832cf-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "9dd7a19519e3da23419e06c5-1"], ["step_added", 1, null], ["tool_call", 1, "c1"], ["model_call", null, "751823403a7bb55a1a1832cf-1"], ["step_added", 2, null]]');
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
INSERT INTO "variants" VALUES('react','react',0,'[]','','react','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "openai:mock", "model options": {"api": "auto", "effort": null, "extra_body": null, "max_tokens": null}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {"price": {"code": "price (source 7322e903)", "parameters": ["item"], "read-only": true}}}','{"approve": "none", "the address of the model": "127.0.0.1:33881/v1", "the code behind the checks": "", "the code behind the environment": "", "the code behind the tools": "PRICES 48514e4d\nprice c13020e0", "the description of price": "Look a price up.\n{\n \"additionalProperties\": false,\n \"properties\": {\n  \"item\": {\n   \"type\": \"string\"\n  }\n },\n \"required\": [\n  \"item\"\n ],\n \"type\": \"object\"\n}", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to the tool price": "", "the list of arguments bound to verify": ""}',NULL,1,NULL,0,2);
COMMIT;
