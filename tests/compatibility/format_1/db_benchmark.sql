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
    dollars REAL,  -- NULL if unknown
    seconds REAL NOT NULL
);
INSERT INTO "episodes" VALUES('75996b6fe010f55b5a9bea33','react','0',0,'answered',1.0,'2','2',NULL,NULL,NULL,0,2,200,20,80,NULL,2.26001180000139356707e-02);
INSERT INTO "episodes" VALUES('b7c4469a9b4dabde4f944489','preact','0',0,'answered',1.0,'2','2',NULL,NULL,NULL,0,2,200,20,80,NULL,2.36315220000165027158e-02);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": {"engine": "SQLite", "name": "db", "split": "dev"}, "environment": {"class": "Querying", "seconds": 5.0, "statements": 5}, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": 6, "max_tokens": null, "tool_timeout": 60.0}, "model": "openai:mock", "model options": {"api": "auto", "effort": null, "max_tokens": null}, "output type": null, "scorer": "db", "seed": 0, "tool calls": "text", "tools": {}}');
INSERT INTO "facts" VALUES('repeats','1');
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
INSERT INTO "model_calls" VALUES('75996b6fe010f55b5a9bea33','a4ec3b7c227b3b3216dfedf9-1','ebf5b52f84fd862178bb5427','1808d7b6f4c189dc224b76dd',NULL,110,'{"text":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer."},"seconds":0.009803833000034956,"key":"a4ec3b7c227b3b3216dfedf9-1"}');
INSERT INTO "model_calls" VALUES('b7c4469a9b4dabde4f944489','a01f8d03df4e9328ce3b7943-1','ae00b2ca13800743451c43ef','1808d7b6f4c189dc224b76dd',NULL,110,'{"text":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer."},"seconds":0.01249323600001162,"key":"a01f8d03df4e9328ce3b7943-1"}');
INSERT INTO "model_calls" VALUES('75996b6fe010f55b5a9bea33','c13a0d16248fc29ae34afa09-1','e201f2aefd0176a8b34b9579','1808d7b6f4c189dc224b76dd',NULL,110,'{"text":"Matched: none\nThought: That is all.\nFinal Answer: 2","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Matched: none\nThought: That is all.\nFinal Answer: 2"},"seconds":0.005379426999979842,"key":"c13a0d16248fc29ae34afa09-1"}');
INSERT INTO "model_calls" VALUES('b7c4469a9b4dabde4f944489','906528e5e99254d55e1e04f7-1','036b0e402946314d978dfdfe','1808d7b6f4c189dc224b76dd',NULL,110,'{"text":"Matched: none\nThought: That is all.\nFinal Answer: 2","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Matched: none\nThought: That is all.\nFinal Answer: 2"},"seconds":0.0034655189999739378,"key":"906528e5e99254d55e1e04f7-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('9fac3e3f45a4f01d1ba84783','{"role":"system","content":"You solve a task one step at a time.\n\nYour tools:\n- sql: Run one SQL statement, and see the rows that it returns.\n    \"query\" (string)\n\nTo act, reply in this form and stop. You will get the result as an observation.\nThought: what you know so far, and what to do next\nAction: tool_name({\"argument\": value})\n\nWhen you know the answer, reply in this form:\nThought: how you know\nFinal Answer: the answer\n\nThe database is SQLite. It has one table, and every column holds text. Put backticks around the table''s name and each column''s name, and spell them exactly as the question does. You may run 5 statements.\nTo answer a question, SELECT what it asks for. The final answer is a list of the values, copied exactly.\nTo add or change data, run INSERT or UPDATE. The result [] means that it worked. The final answer is then [\"done\"].","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('4c3d42e52b83c9e7026adb4d','{"role":"user","content":"Question: Record that the ferry Petrel sails from Oban with 90 seats.\nThe name of this table is Island Ferries, and the headers of this table are Ferry,Home port,Seats.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1fd1ee00abddddb92f37ded1','{"role":"assistant","content":"Thought: This adds a new row, so I use INSERT.\nAction: sql({\"query\": \"INSERT INTO `Island Ferries` (`Ferry`, `Home port`, `Seats`) VALUES (''Petrel'', ''Oban'', ''90'')\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('55c6e76e176f74d9eb5d0b9d','{"role":"user","content":"Observation: []","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d08d23d486c03a9a84c4f449','{"role":"assistant","content":"Thought: The row was added.\nFinal Answer: [\"done\"]","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('529aa8377f9dbfffe715f434','{"role":"user","content":"Question: Change the price of the Fern seeds to 4.\nThe name of this table is seed_stock, and the headers of this table are Plant,Price (EUR),Shelf.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('c657881585d5465fbf827c8d','{"role":"assistant","content":"Thought: This changes a row that exists, so I use UPDATE.\nAction: sql({\"query\": \"UPDATE `seed_stock` SET `Price` = ''4'' WHERE `Plant` = ''Fern''\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a9b2b8ecf5834986c280e565','{"role":"user","content":"Observation: Error: no such column: Price","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('ccfabaac91c15f402747bba2','{"role":"assistant","content":"Thought: The header is Price (EUR), so I spell it that way.\nAction: sql({\"query\": \"UPDATE `seed_stock` SET `Price (EUR)` = ''4'' WHERE `Plant` = ''Fern''\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('084390b3f8ae9a1f1aecbac1','{"role":"assistant","content":"Thought: The row was changed.\nFinal Answer: [\"done\"]","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('7e7e69d1a2934f4e5195cee3','{"role":"user","content":"Question: Who kept the lighthouse that was first lit in 1871?\nThe name of this table is Coast Lights, and the headers of this table are Name,First lit,Head keeper.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d7358cf5145a6b19c0eee879','{"role":"assistant","content":"Thought: This asks for a value, so I use SELECT.\nAction: sql({\"query\": \"SELECT `Head keeper` FROM `Coast Lights` WHERE `First lit` = ''1871''\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('153972f240dbd55638ac19f5','{"role":"user","content":"Observation: [(''Ida Munro'',)]","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('b67b6fb2f4557efa2bb7bfa2','{"role":"assistant","content":"Thought: The value is Ida Munro.\nFinal Answer: [\"Ida Munro\"]","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e0bf260efa28d538f616687b','{"role":"user","content":"Question: How many mugs?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('2544249f076c3f960dc982fd','{"role":"system","content":"You solve a task one step at a time.\n\nYour tools:\n- sql: Run one SQL statement, and see the rows that it returns.\n    \"query\" (string)\n\nTo act, reply in this form and stop. You will get the result as an observation.\nThought: what you know so far, and what to do next\nAction: tool_name({\"argument\": value})\nPredictions:\n1. If one kind of result comes back, then what you will do.\n2. If another kind comes back, then what you will do.\n\nAfter each observation, begin with \"Matched:\" and the number of the prediction that came true, and follow its plan. If none did, write \"Matched: none\", work out why, and make a new plan.\n\nWhen you know the answer, reply in this form:\nThought: how you know\nFinal Answer: the answer\n\nThe database is SQLite. It has one table, and every column holds text. Put backticks around the table''s name and each column''s name, and spell them exactly as the question does. You may run 5 statements.\nTo answer a question, SELECT what it asks for. The final answer is a list of the values, copied exactly.\nTo add or change data, run INSERT or UPDATE. The result [] means that it worked. The final answer is then [\"done\"].","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('b909c1c89e25f6eafa55c7c5','{"role":"assistant","content":"Thought: This adds a new row, so I use INSERT.\nAction: sql({\"query\": \"INSERT INTO `Island Ferries` (`Ferry`, `Home port`, `Seats`) VALUES (''Petrel'', ''Oban'', ''90'')\"})\nPredictions:\n1. If [] comes back, then I am done.\n2. If an error comes back, then I fix the statement.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('497a206b2483e166e5d4b7fc','{"role":"assistant","content":"Matched: 1\nThought: The row was added.\nFinal Answer: [\"done\"]","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('9073d6eeb07096048dfd0823','{"role":"assistant","content":"Thought: This changes a row that exists, so I use UPDATE.\nAction: sql({\"query\": \"UPDATE `seed_stock` SET `Price` = ''4'' WHERE `Plant` = ''Fern''\"})\nPredictions:\n1. If [] comes back, then I am done.\n2. If an error comes back, then I fix the statement.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('6251b393036f5adf4d2a30fe','{"role":"assistant","content":"Matched: 2\nThought: The header is Price (EUR), so I spell it that way.\nAction: sql({\"query\": \"UPDATE `seed_stock` SET `Price (EUR)` = ''4'' WHERE `Plant` = ''Fern''\"})\nPredictions:\n1. If [] comes back, then I am done.\n2. If an error comes back, then I fix the statement.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1ee2d96d54b9e1b7f5654fef','{"role":"assistant","content":"Matched: 1\nThought: The row was changed.\nFinal Answer: [\"done\"]","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('396677ee165142c1fcf06550','{"role":"assistant","content":"Thought: This asks for a value, so I use SELECT.\nAction: sql({\"query\": \"SELECT `Head keeper` FROM `Coast Lights` WHERE `First lit` = ''1871''\"})\nPredictions:\n1. If rows come back, then I answer with their values.\n2. If [] comes back, then I look at the whole table.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('b2a9f8a5ad703f49b2180874','{"role":"assistant","content":"Matched: 1\nThought: The value is Ida Munro.\nFinal Answer: [\"Ida Munro\"]","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('55350bd82b53529fc5cae773','{"role":"assistant","content":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1c9bd694e68a8ffdb44b5683','{"role":"user","content":"Observation: [(2,)]","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('11901ef001aad53e9007022c','{"role":"assistant","content":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer.","calls":[],"call_id":null,"raw":null}');
CREATE TABLE strategies (
    name TEXT PRIMARY KEY,  -- the resolved string
    oracle INTEGER NOT NULL,
    privileges TEXT NOT NULL,  -- JSON list: what else it was told that a shipped agent would not know
    code TEXT NOT NULL  -- a digest of the user's functions that it holds
);
INSERT INTO "strategies" VALUES('react',0,'[]','b11e26dcc862ec9f35b8a338');
INSERT INTO "strategies" VALUES('preact',0,'[]','b11e26dcc862ec9f35b8a338');
CREATE TABLE tasks (id TEXT PRIMARY KEY, question TEXT NOT NULL, answer TEXT, data TEXT NOT NULL);
INSERT INTO "tasks" VALUES('0','How many mugs?
','["2"]','{"type": "counting"}');
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('025be3af3d9beae30d3b7b49','da89c7530810bb11aa591f4b','55c6e76e176f74d9eb5d0b9d');
INSERT INTO "threads" VALUES('02f0a926cc315ffbf1b8d43e','ebf5b52f84fd862178bb5427','55350bd82b53529fc5cae773');
INSERT INTO "threads" VALUES('036b0e402946314d978dfdfe','3ce76f7219e0a414e52d2c01','1c9bd694e68a8ffdb44b5683');
INSERT INTO "threads" VALUES('036ba9ab48b257e7d210bd3c',NULL,'2544249f076c3f960dc982fd');
INSERT INTO "threads" VALUES('07133db771d3103ba30a0c0d','150b09e7b3501c115c3e57bc','7e7e69d1a2934f4e5195cee3');
INSERT INTO "threads" VALUES('103e8f803556e9a8b5909f90','304bfcfe0507b2138ef09439','153972f240dbd55638ac19f5');
INSERT INTO "threads" VALUES('150b09e7b3501c115c3e57bc','37df22501f70160bd9de8f30','1ee2d96d54b9e1b7f5654fef');
INSERT INTO "threads" VALUES('278fd4a121d8714098fb8542','940f4d417280a7f66729ea8c','4c3d42e52b83c9e7026adb4d');
INSERT INTO "threads" VALUES('304bfcfe0507b2138ef09439','d998c593e1b60654d1b15c18','d7358cf5145a6b19c0eee879');
INSERT INTO "threads" VALUES('32e63dc0f5788670c9b64ca9','036ba9ab48b257e7d210bd3c','4c3d42e52b83c9e7026adb4d');
INSERT INTO "threads" VALUES('37df22501f70160bd9de8f30','c45e5fb69d41ae52d7c642bb','55c6e76e176f74d9eb5d0b9d');
INSERT INTO "threads" VALUES('3ce76f7219e0a414e52d2c01','ae00b2ca13800743451c43ef','11901ef001aad53e9007022c');
INSERT INTO "threads" VALUES('3e08f8c7fe41f7b6653853a1','98395a57f4ae3a3567999542','55c6e76e176f74d9eb5d0b9d');
INSERT INTO "threads" VALUES('3f8cb9b4450f80ced6afe1d5','4870538c720dd3d424c4fa24','ccfabaac91c15f402747bba2');
INSERT INTO "threads" VALUES('40f9906c0a0711f6ff4f5165','103e8f803556e9a8b5909f90','b67b6fb2f4557efa2bb7bfa2');
INSERT INTO "threads" VALUES('4870538c720dd3d424c4fa24','4abd1c0c185e98b4c2f6634a','a9b2b8ecf5834986c280e565');
INSERT INTO "threads" VALUES('4abd1c0c185e98b4c2f6634a','58b4f4d82232ece2b4c60d95','c657881585d5465fbf827c8d');
INSERT INTO "threads" VALUES('58b4f4d82232ece2b4c60d95','76f6013e4fa3abee52bca99e','529aa8377f9dbfffe715f434');
INSERT INTO "threads" VALUES('64fd658f57f82f98b22d995e','3f8cb9b4450f80ced6afe1d5','55c6e76e176f74d9eb5d0b9d');
INSERT INTO "threads" VALUES('76f6013e4fa3abee52bca99e','025be3af3d9beae30d3b7b49','d08d23d486c03a9a84c4f449');
INSERT INTO "threads" VALUES('791abb7ba48db7b4b8047217','c506c057338dfc40ae9307f5','b2a9f8a5ad703f49b2180874');
INSERT INTO "threads" VALUES('940f4d417280a7f66729ea8c',NULL,'9fac3e3f45a4f01d1ba84783');
INSERT INTO "threads" VALUES('98395a57f4ae3a3567999542','32e63dc0f5788670c9b64ca9','b909c1c89e25f6eafa55c7c5');
INSERT INTO "threads" VALUES('996acfc97a018a4f4cc0dbf8','b5dd178889c49b9b53434373','9073d6eeb07096048dfd0823');
INSERT INTO "threads" VALUES('ae00b2ca13800743451c43ef','791abb7ba48db7b4b8047217','e0bf260efa28d538f616687b');
INSERT INTO "threads" VALUES('b2e2e77fa5db2ff309f81cb6','996acfc97a018a4f4cc0dbf8','a9b2b8ecf5834986c280e565');
INSERT INTO "threads" VALUES('b5dd178889c49b9b53434373','c2428eb1fd28505f0e558050','529aa8377f9dbfffe715f434');
INSERT INTO "threads" VALUES('c2428eb1fd28505f0e558050','3e08f8c7fe41f7b6653853a1','497a206b2483e166e5d4b7fc');
INSERT INTO "threads" VALUES('c45e5fb69d41ae52d7c642bb','b2e2e77fa5db2ff309f81cb6','6251b393036f5adf4d2a30fe');
INSERT INTO "threads" VALUES('c506c057338dfc40ae9307f5','d60951c09429083d95758c5f','153972f240dbd55638ac19f5');
INSERT INTO "threads" VALUES('d60951c09429083d95758c5f','07133db771d3103ba30a0c0d','396677ee165142c1fcf06550');
INSERT INTO "threads" VALUES('d998c593e1b60654d1b15c18','e0a34b70ae9677f60bcddb87','7e7e69d1a2934f4e5195cee3');
INSERT INTO "threads" VALUES('da89c7530810bb11aa591f4b','278fd4a121d8714098fb8542','1fd1ee00abddddb92f37ded1');
INSERT INTO "threads" VALUES('e0a34b70ae9677f60bcddb87','64fd658f57f82f98b22d995e','084390b3f8ae9a1f1aecbac1');
INSERT INTO "threads" VALUES('e201f2aefd0176a8b34b9579','02f0a926cc315ffbf1b8d43e','1c9bd694e68a8ffdb44b5683');
INSERT INTO "threads" VALUES('ebf5b52f84fd862178bb5427','40f9906c0a0711f6ff4f5165','e0bf260efa28d538f616687b');
CREATE TABLE tool_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- a digest of the call and of how often the episode has made it
    call TEXT NOT NULL,
    result TEXT,  -- NULL from just before a write runs until it returns
    failed INTEGER,
    PRIMARY KEY (episode, key)
);
CREATE TABLE traces (
    episode TEXT PRIMARY KEY,
    steps TEXT NOT NULL,  -- JSON list of Step
    last INTEGER NOT NULL,  -- the end of the chosen path
    events TEXT NOT NULL  -- JSON list of [kind, step id, detail], in order
);
INSERT INTO "traces" VALUES('75996b6fe010f55b5a9bea33','[{"kind":"task","text":"How many mugs?"},{"kind":"step","thought":"Count them.","calls":[{"tool":"sql","args":{"query":"SELECT count(*) FROM mugs"},"id":"call_1_0","observation":"[(2,)]"}],"id":1,"parent":0,"depth":1,"model_calls":["a4ec3b7c227b3b3216dfedf9-1"]},{"kind":"answer","thought":"That is all.","answer":"2","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["c13a0d16248fc29ae34afa09-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "a4ec3b7c227b3b3216dfedf9-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "c13a0d16248fc29ae34afa09-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('b7c4469a9b4dabde4f944489','[{"kind":"task","text":"How many mugs?"},{"kind":"step","thought":"Count them.","calls":[{"tool":"sql","args":{"query":"SELECT count(*) FROM mugs"},"id":"call_1_0","observation":"[(2,)]"}],"predictions":[{"outcome":"it gives 3","plan":"answer"}],"surprise":true,"id":1,"parent":0,"depth":1,"model_calls":["a01f8d03df4e9328ce3b7943-1"]},{"kind":"answer","thought":"That is all.","answer":"2","verdict":0,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["906528e5e99254d55e1e04f7-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "a01f8d03df4e9328ce3b7943-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "906528e5e99254d55e1e04f7-1"], ["step_added", 2, null]]');
COMMIT;
