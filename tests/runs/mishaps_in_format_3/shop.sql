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
INSERT INTO "episodes" VALUES('17b39ab8553f32afe64bed1e','act','answer',0,'answered',0.0,'Goodbye.',NULL,NULL,NULL,NULL,0,1,196,3,0,NULL,2.85154499999862309778e-03,0,0,'act','Wrong answer: answered "Goodbye.", expected "7".',NULL);
INSERT INTO "episodes" VALUES('c33550704fd281c25e769f1b','act','turns',0,'answered',0.0,'Refunded 5.','5',NULL,NULL,'The conversation was stopped at its limit of turns (2).',0,3,606,10,0,NULL,1.02742508999995152407e-01,0,0,'act','Wrong answer: answered "Refunded 5.", expected "7".',NULL);
INSERT INTO "episodes" VALUES('7b4df1d767b8c81b56b26d88','act','extra',0,'answered',0.0,'Refunded 2.',NULL,NULL,NULL,NULL,0,2,400,7,0,NULL,0.0734721090000221,0,0,'act','Extra write: refund({"order": 2}).',NULL);
INSERT INTO "episodes" VALUES('453a06c7f65bddac23c94fb9','act','solved',0,'answered',1.0,'Refunded 1.',NULL,NULL,NULL,NULL,0,2,400,7,0,NULL,6.59824930000922904582e-02,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('c717bfb76011d63d10ae147b','act','loop',0,'loop',0.0,NULL,NULL,'The model kept repeating the same action.',NULL,NULL,0,4,859,8,0,NULL,2.17043742000100792211e-01,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('163700dd3064498933fbced0','act','state',0,'answered',0.0,'Refunded 9.',NULL,NULL,NULL,NULL,0,2,400,7,0,NULL,4.76492349999944053706e-02,0,0,'act','Wrong state: found 5 as 9, expected 3 as 9. The order of the writes may matter, or the state may hold a time or a random id.',NULL);
INSERT INTO "episodes" VALUES('3351c3431833fe6f13adb43d','act','swapped',0,'answered',0.0,'Refunded 3.',NULL,NULL,NULL,NULL,0,2,400,7,0,NULL,3.77073089999839794472e-02,0,0,'act','Missing write: refund({"order": 4}). Extra write: refund({"order": 3}).',NULL);
INSERT INTO "episodes" VALUES('5b5a0354b38bf4e026eb6da5','act','missing',0,'answered',0.0,'Refunded 1.',NULL,NULL,NULL,NULL,0,2,400,7,0,NULL,8.22546500000953528797e-03,0,0,'act','Missing write: refund({"order": 2}).',NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": null, "environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "scorer": "auto", "seed": 0, "state": "state_with_a_clock (source 7891f59d)", "tool calls": "auto", "tools": {"refund": {"code": "refund (source 189f5037)", "parameters": ["order", "note"], "read-only": false}, "refund_both": {"code": "refund_both (source 458a8e82)", "parameters": ["first", "second"], "read-only": false}, "refunds": {"code": "refunds (source 061e3972)", "parameters": [], "read-only": true}, "undo": {"code": "undo (source ccdad738)", "parameters": ["order"], "read-only": false}}}');
INSERT INTO "facts" VALUES('details','{"the list of arguments bound to the scorer auto": ""}');
INSERT INTO "facts" VALUES('conversation','{"max turns": 2}');
INSERT INTO "facts" VALUES('repeats','1');
INSERT INTO "facts" VALUES('latest','["act"]');
INSERT INTO "facts" VALUES('do nothing','{"solved": 0.0, "missing": 0.0, "extra": 1.0, "swapped": 0.0, "state": 0.0}');
INSERT INTO "facts" VALUES('stopped','null');
INSERT INTO "facts" VALUES('agent files','{"act": "# Pass model to Agent.from_file, since a file cannot hold that.\nversion: 1\nstrategy: act\ncalculator: false\nmake_tools: tests/support/orders.py:make_tools\nstate: tests/support/mishaps.py:state_with_a_clock\nneeds:\n- model\n"}');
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
INSERT INTO "judgements" VALUES('judge','direction','453a06c7f65bddac23c94fb9',1,'',NULL,NULL,'67c2a8f0e946093691c3ce8e','(No reply.) Down.');
INSERT INTO "judgements" VALUES('judge','direction','453a06c7f65bddac23c94fb9',2,'',NULL,NULL,'2424eaa071530e55a7ab108f','(No reply.) Down.');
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
INSERT INTO "model_calls" VALUES('c33550704fd281c25e769f1b','10eedb7316e483b3f1b59714-1','934fe1af1ef6647eb71a84b9','1808d7b6f4c189dc224b76dd',NULL,199,'{"text":"Final Answer: Goodbye.","usage":{"calls":1,"input_tokens":196,"output_tokens":3},"seconds":0.00042596499997671344,"key":"10eedb7316e483b3f1b59714-1"}');
INSERT INTO "model_calls" VALUES('c33550704fd281c25e769f1b','e23b0a7a7988726eb8c73e52-1','9dd0f0f0f3593a687f42b1d9','1808d7b6f4c189dc224b76dd',NULL,205,'{"text":"Action: refund({\"order\": 5})","usage":{"calls":1,"input_tokens":202,"output_tokens":3},"seconds":0.00035787400008757686,"key":"e23b0a7a7988726eb8c73e52-1"}');
INSERT INTO "model_calls" VALUES('17b39ab8553f32afe64bed1e','10eedb7316e483b3f1b59714-1','934fe1af1ef6647eb71a84b9','1808d7b6f4c189dc224b76dd',NULL,199,'{"text":"Final Answer: Goodbye.","usage":{"calls":1,"input_tokens":196,"output_tokens":3},"seconds":0.00014760100009425514,"key":"10eedb7316e483b3f1b59714-1"}');
INSERT INTO "model_calls" VALUES('c717bfb76011d63d10ae147b','0dea5af97a8bf5ad8a73bd9f-1','14d8f5590f92721dcf65f3d7','1808d7b6f4c189dc224b76dd',NULL,198,'{"text":"Action: refunds({})","usage":{"calls":1,"input_tokens":196,"output_tokens":2},"seconds":0.0001617719999558176,"key":"0dea5af97a8bf5ad8a73bd9f-1"}');
INSERT INTO "model_calls" VALUES('c33550704fd281c25e769f1b','f38ff6c9b00bb75dc5c89342-1','9ede748d1fa204137ffc6fbb','1808d7b6f4c189dc224b76dd',NULL,212,'{"text":"Final Answer: Refunded 5.","usage":{"calls":1,"input_tokens":208,"output_tokens":4},"seconds":0.0001529980000896103,"key":"f38ff6c9b00bb75dc5c89342-1"}');
INSERT INTO "model_calls" VALUES('c717bfb76011d63d10ae147b','98a17f8038d9eb4d06d01b8f-1','0ba90121662db838de8eb471','1808d7b6f4c189dc224b76dd',NULL,202,'{"text":"Action: refunds({})","usage":{"calls":1,"input_tokens":200,"output_tokens":2},"seconds":0.0001380260000587441,"key":"98a17f8038d9eb4d06d01b8f-1"}');
INSERT INTO "model_calls" VALUES('7b4df1d767b8c81b56b26d88','3693f851b47a043e4579a307-1','fe67b7efc4d0685a20c585f9','1808d7b6f4c189dc224b76dd',NULL,200,'{"text":"Action: refund({\"order\": 2})","usage":{"calls":1,"input_tokens":197,"output_tokens":3},"seconds":0.00019217600004139967,"key":"3693f851b47a043e4579a307-1"}');
INSERT INTO "model_calls" VALUES('c717bfb76011d63d10ae147b','9c139aaeb5c87e4ca323f683-1','20acec08c9d646ef8cede42c','1808d7b6f4c189dc224b76dd',NULL,223,'{"text":"Action: refunds({})","usage":{"calls":1,"input_tokens":221,"output_tokens":2},"seconds":0.00020311299999775656,"key":"9c139aaeb5c87e4ca323f683-1"}');
INSERT INTO "model_calls" VALUES('453a06c7f65bddac23c94fb9','1497cf93195ac8a9971d1212-1','154ba853b942b037f0e166eb','1808d7b6f4c189dc224b76dd',NULL,200,'{"text":"Action: refund({\"order\": 1})","usage":{"calls":1,"input_tokens":197,"output_tokens":3},"seconds":0.00017781500002911343,"key":"1497cf93195ac8a9971d1212-1"}');
INSERT INTO "model_calls" VALUES('7b4df1d767b8c81b56b26d88','289642c7d696ba6007acb08a-1','52ecd316ceedd8da3d302aeb','1808d7b6f4c189dc224b76dd',NULL,207,'{"text":"Final Answer: Refunded 2.","usage":{"calls":1,"input_tokens":203,"output_tokens":4},"seconds":0.00012257299999873794,"key":"289642c7d696ba6007acb08a-1"}');
INSERT INTO "model_calls" VALUES('163700dd3064498933fbced0','794318f6b7bfaf73dbfd5eb0-1','69b87fcc647c384670353823','1808d7b6f4c189dc224b76dd',NULL,200,'{"text":"Action: refund({\"order\": 9})","usage":{"calls":1,"input_tokens":197,"output_tokens":3},"seconds":0.00015897699995548464,"key":"794318f6b7bfaf73dbfd5eb0-1"}');
INSERT INTO "model_calls" VALUES('c717bfb76011d63d10ae147b','05a472c72913c0d53046937d-1','c97b230befeb8188550cad5a','1808d7b6f4c189dc224b76dd',NULL,244,'{"text":"Action: refunds({})","usage":{"calls":1,"input_tokens":242,"output_tokens":2},"seconds":0.003424740000014026,"key":"05a472c72913c0d53046937d-1"}');
INSERT INTO "model_calls" VALUES('3351c3431833fe6f13adb43d','89dce244d10f0a2c59062cf2-1','9136dd04a214f54890950c5b','1808d7b6f4c189dc224b76dd',NULL,200,'{"text":"Action: refund({\"order\": 3})","usage":{"calls":1,"input_tokens":197,"output_tokens":3},"seconds":0.00019052400000418857,"key":"89dce244d10f0a2c59062cf2-1"}');
INSERT INTO "model_calls" VALUES('453a06c7f65bddac23c94fb9','4ea1e306ad8351391d4157a9-1','3f53fc007bc69efaee461a9a','1808d7b6f4c189dc224b76dd',NULL,207,'{"text":"Final Answer: Refunded 1.","usage":{"calls":1,"input_tokens":203,"output_tokens":4},"seconds":0.00013942800001132127,"key":"4ea1e306ad8351391d4157a9-1"}');
INSERT INTO "model_calls" VALUES('163700dd3064498933fbced0','8209919d8605bd415c16e27c-1','d17d44f56d6b15469e118a0a','1808d7b6f4c189dc224b76dd',NULL,207,'{"text":"Final Answer: Refunded 9.","usage":{"calls":1,"input_tokens":203,"output_tokens":4},"seconds":0.00016340399997716304,"key":"8209919d8605bd415c16e27c-1"}');
INSERT INTO "model_calls" VALUES('3351c3431833fe6f13adb43d','ba86a52dec0cf6f8716c05e6-1','966ab60e267a2790834cc9e5','1808d7b6f4c189dc224b76dd',NULL,207,'{"text":"Final Answer: Refunded 3.","usage":{"calls":1,"input_tokens":203,"output_tokens":4},"seconds":0.00010658899998361449,"key":"ba86a52dec0cf6f8716c05e6-1"}');
INSERT INTO "model_calls" VALUES('5b5a0354b38bf4e026eb6da5','1497cf93195ac8a9971d1212-1','154ba853b942b037f0e166eb','1808d7b6f4c189dc224b76dd',NULL,200,'{"text":"Action: refund({\"order\": 1})","usage":{"calls":1,"input_tokens":197,"output_tokens":3},"seconds":0.00013481099995260593,"key":"1497cf93195ac8a9971d1212-1"}');
INSERT INTO "model_calls" VALUES('5b5a0354b38bf4e026eb6da5','4ea1e306ad8351391d4157a9-1','3f53fc007bc69efaee461a9a','1808d7b6f4c189dc224b76dd',NULL,207,'{"text":"Final Answer: Refunded 1.","usage":{"calls":1,"input_tokens":203,"output_tokens":4},"seconds":0.00011245799998960138,"key":"4ea1e306ad8351391d4157a9-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('d876bc71ae083e95ba4493d0','{"role":"system","content":"You solve a task one step at a time.\n\nYour tools:\n- refunds\n- refund\n    \"order\" (integer)\n    \"note\" (string, optional)\n- refund_both\n    \"first\" (integer)\n    \"second\" (integer)\n- undo\n    \"order\" (integer)\n\nTo act, reply in this form and stop. You will get the result as an observation.\nAction: tool_name({\"argument\": value})\n\nWhen you know the answer, reply in this form:\nFinal Answer: the answer","calls":[],"call_id":null,"raw":null}');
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
INSERT INTO "pieces" VALUES('2928bcca48611b8cf2cabbc3','{"role":"user","content":"The tools in those examples are gone. From now on, use only refunds and refund and refund_both and undo.\n\nQuestion: Hello.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('5eab0047a8f31fea4f5c1762','{"role":"assistant","content":"Final Answer: Goodbye.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('908db344eb4f56a4eaab4c8d','{"role":"user","content":"Question: Refund 5.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('5a24f4c415ed459eff73395c','{"role":"user","content":"The tools in those examples are gone. From now on, use only refunds and refund and refund_both and undo.\n\nQuestion: Stare.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('51c5264a6cef4284d3486f80','{"role":"assistant","content":"Action: refund({\"order\": 5})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('ee4dfc2962084d0b85d7b253','{"role":"user","content":"Observation: Refunded 5.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1d31326d2f806f0fcd39ed8a','{"role":"assistant","content":"Action: refunds({})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('55c6e76e176f74d9eb5d0b9d','{"role":"user","content":"Observation: []","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('da9a211817918495917c2edb','{"role":"user","content":"The tools in those examples are gone. From now on, use only refunds and refund and refund_both and undo.\n\nQuestion: Refund 2.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a74ec277cbf253ab286ed6e3','{"role":"user","content":"Observation: []\n\nYou have done exactly this before, with the same result. Do something different, or give your answer.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d50c67d85fa76bf8157d84a9','{"role":"user","content":"The tools in those examples are gone. From now on, use only refunds and refund and refund_both and undo.\n\nQuestion: Refund 1.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0f06650934275cdb7aaefa03','{"role":"assistant","content":"Action: refund({\"order\": 2})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('8945035e46acc57705832d98','{"role":"user","content":"Observation: Refunded 2.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('84c9db69d32ffda8d2daacb1','{"role":"user","content":"The tools in those examples are gone. From now on, use only refunds and refund and refund_both and undo.\n\nQuestion: Refund 9.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e1831d24038f7bb760d003e6','{"role":"user","content":"The tools in those examples are gone. From now on, use only refunds and refund and refund_both and undo.\n\nQuestion: Refund 3.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0b0a1e6d867e69b0553c6503','{"role":"assistant","content":"Action: refund({\"order\": 1})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('5873259565117087d3c28d88','{"role":"user","content":"Observation: Refunded 1.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('37d046fb2e31887fba3ad96b','{"role":"assistant","content":"Action: refund({\"order\": 9})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('92ed0bf461cc3430c2561205','{"role":"user","content":"Observation: Refunded 9.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0c3e81a90e16ba262cda6211','{"role":"assistant","content":"Action: refund({\"order\": 3})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('689b8e0293838b0ad0ba1931','{"role":"user","content":"Observation: Refunded 3.","calls":[],"call_id":null,"raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('solved','Refund 1.',NULL,'{"expected_calls": [{"args": {"order": 1}, "tool": "refund"}]}','[]',NULL);
INSERT INTO "tasks" VALUES('missing','Refund 1.','Refunded 1.','{"expected_calls": [{"args": {"order": 1}, "tool": "refund"}, {"args": {"order": 2}, "tool": "refund"}]}','[]',NULL);
INSERT INTO "tasks" VALUES('extra','Refund 2.',NULL,'{"expected_calls": []}','[]',NULL);
INSERT INTO "tasks" VALUES('swapped','Refund 3.',NULL,'{"expected_calls": [{"args": {"order": 4}, "tool": "refund"}]}','[]',NULL);
INSERT INTO "tasks" VALUES('state','Refund 9.',NULL,'{"expected_calls": [{"args": {"order": 9}, "tool": "refund"}]}','[]',NULL);
INSERT INTO "tasks" VALUES('answer','Hello.','7','{}','[]',NULL);
INSERT INTO "tasks" VALUES('turns','Hello.','7','{"turns": ["Refund 5.", "Thanks."]}','[]',NULL);
INSERT INTO "tasks" VALUES('loop','Stare.','7','{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('0ba90121662db838de8eb471','51e9857c2f7bdc4bc8fc40c4','55c6e76e176f74d9eb5d0b9d');
INSERT INTO "threads" VALUES('14d8f5590f92721dcf65f3d7','42ec7ab48760eec1bad5e28c','5a24f4c415ed459eff73395c');
INSERT INTO "threads" VALUES('154ba853b942b037f0e166eb','42ec7ab48760eec1bad5e28c','d50c67d85fa76bf8157d84a9');
INSERT INTO "threads" VALUES('20acec08c9d646ef8cede42c','834b69f9ef520cf202cb539e','a74ec277cbf253ab286ed6e3');
INSERT INTO "threads" VALUES('3661dae6e010a34296986247','934fe1af1ef6647eb71a84b9','5eab0047a8f31fea4f5c1762');
INSERT INTO "threads" VALUES('3a7e0cc045dde12f7d6578d8','fe67b7efc4d0685a20c585f9','0f06650934275cdb7aaefa03');
INSERT INTO "threads" VALUES('3f53fc007bc69efaee461a9a','9f332bc7f70e9428d9558058','5873259565117087d3c28d88');
INSERT INTO "threads" VALUES('3f8938b9ef6a54956dd7c5fd','f58a0951d8d0c205df459b3c','72ef8ae57a71d21649774be1');
INSERT INTO "threads" VALUES('42ec7ab48760eec1bad5e28c','bd13688bd8d5ea707f7f6ab2','418225dd1683a05d8978a399');
INSERT INTO "threads" VALUES('44246614a6445909f4d910af','f3c5e39f927b81b2593db7d2','2d8d18933d6d518ecaff514e');
INSERT INTO "threads" VALUES('47a52c58e05cd41c43a0eb47',NULL,'d876bc71ae083e95ba4493d0');
INSERT INTO "threads" VALUES('51e9857c2f7bdc4bc8fc40c4','14d8f5590f92721dcf65f3d7','1d31326d2f806f0fcd39ed8a');
INSERT INTO "threads" VALUES('52ecd316ceedd8da3d302aeb','3a7e0cc045dde12f7d6578d8','8945035e46acc57705832d98');
INSERT INTO "threads" VALUES('5f60dffd01cb8e994a1eed8f','cc83632e7f2715047b6d59a8','0c3fa05a9626cdb8a549c84e');
INSERT INTO "threads" VALUES('612d3ee129433c5944b41477','9136dd04a214f54890950c5b','0c3e81a90e16ba262cda6211');
INSERT INTO "threads" VALUES('6526eab7eb70db494efa9307','746bf1eb98941376da8d5114','8298a7a1689493ed9fb9fc55');
INSERT INTO "threads" VALUES('6818f2539c68e759e7a64a46','8261f555b1be485ff9fd8a14','0bf2de9ddc4aae42c538b13a');
INSERT INTO "threads" VALUES('69b87fcc647c384670353823','42ec7ab48760eec1bad5e28c','84c9db69d32ffda8d2daacb1');
INSERT INTO "threads" VALUES('746bf1eb98941376da8d5114','47a52c58e05cd41c43a0eb47','a124c84ef6a8e1b8e3e46daa');
INSERT INTO "threads" VALUES('8261f555b1be485ff9fd8a14','dbf2266ec3e9e9d24dad25e8','d8cbfb5aca5da0748bcfba2e');
INSERT INTO "threads" VALUES('834b69f9ef520cf202cb539e','0ba90121662db838de8eb471','1d31326d2f806f0fcd39ed8a');
INSERT INTO "threads" VALUES('83be82fc597e95de5e5cc79f','6818f2539c68e759e7a64a46','64ceb09b074c16cfed46d14e');
INSERT INTO "threads" VALUES('89d1d147ab49c94166a2341c','6526eab7eb70db494efa9307','a122dd903d817ec7de4555ff');
INSERT INTO "threads" VALUES('8a68f0d8de89a4d4d24e4168','3f8938b9ef6a54956dd7c5fd','0b7b042136c6babe74e1cfbc');
INSERT INTO "threads" VALUES('9136dd04a214f54890950c5b','42ec7ab48760eec1bad5e28c','e1831d24038f7bb760d003e6');
INSERT INTO "threads" VALUES('934fe1af1ef6647eb71a84b9','42ec7ab48760eec1bad5e28c','2928bcca48611b8cf2cabbc3');
INSERT INTO "threads" VALUES('966ab60e267a2790834cc9e5','612d3ee129433c5944b41477','689b8e0293838b0ad0ba1931');
INSERT INTO "threads" VALUES('9a681716a87789ac32f2225d','afd7edf2faaa82f6118c1106','a6edbf35b97f7d9043f9ca89');
INSERT INTO "threads" VALUES('9dd0f0f0f3593a687f42b1d9','3661dae6e010a34296986247','908db344eb4f56a4eaab4c8d');
INSERT INTO "threads" VALUES('9ede748d1fa204137ffc6fbb','ec362c0416d8fadb980a8576','ee4dfc2962084d0b85d7b253');
INSERT INTO "threads" VALUES('9f332bc7f70e9428d9558058','154ba853b942b037f0e166eb','0b0a1e6d867e69b0553c6503');
INSERT INTO "threads" VALUES('afd7edf2faaa82f6118c1106','cb95f8c95a61cb5dfdb1906f','a5bc6c8927b9bf7ac430b202');
INSERT INTO "threads" VALUES('b1f8e7f43a0f95edee0dbb39','20acec08c9d646ef8cede42c','1d31326d2f806f0fcd39ed8a');
INSERT INTO "threads" VALUES('b8b3b9d0c004c32a32af13ea','44246614a6445909f4d910af','14338dc0c2a3d02ed5fb87b3');
INSERT INTO "threads" VALUES('bd13688bd8d5ea707f7f6ab2','83be82fc597e95de5e5cc79f','4092a52c429537d1196180e4');
INSERT INTO "threads" VALUES('c97b230befeb8188550cad5a','b1f8e7f43a0f95edee0dbb39','a74ec277cbf253ab286ed6e3');
INSERT INTO "threads" VALUES('cb95f8c95a61cb5dfdb1906f','8a68f0d8de89a4d4d24e4168','97964388c5d62dc5f9cbc7db');
INSERT INTO "threads" VALUES('cc83632e7f2715047b6d59a8','9a681716a87789ac32f2225d','8d3e9f85b50852196f296245');
INSERT INTO "threads" VALUES('d17d44f56d6b15469e118a0a','d76238cf2300708788e4719d','92ed0bf461cc3430c2561205');
INSERT INTO "threads" VALUES('d76238cf2300708788e4719d','69b87fcc647c384670353823','37d046fb2e31887fba3ad96b');
INSERT INTO "threads" VALUES('dbf2266ec3e9e9d24dad25e8','5f60dffd01cb8e994a1eed8f','0fcd11628fc854ca172264af');
INSERT INTO "threads" VALUES('ec362c0416d8fadb980a8576','9dd0f0f0f3593a687f42b1d9','51c5264a6cef4284d3486f80');
INSERT INTO "threads" VALUES('f3c5e39f927b81b2593db7d2','89d1d147ab49c94166a2341c','6113147c3b8d5afec73a6de1');
INSERT INTO "threads" VALUES('f58a0951d8d0c205df459b3c','b8b3b9d0c004c32a32af13ea','2df3e2c3581dfca3451ab340');
INSERT INTO "threads" VALUES('fe67b7efc4d0685a20c585f9','42ec7ab48760eec1bad5e28c','da9a211817918495917c2edb');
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
INSERT INTO "traces" VALUES('17b39ab8553f32afe64bed1e','[{"kind":"task","text":"Hello."},{"kind":"answer","answer":"Goodbye.","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["10eedb7316e483b3f1b59714-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "10eedb7316e483b3f1b59714-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('c33550704fd281c25e769f1b','[{"kind":"task","text":"Hello."},{"kind":"answer","answer":"Goodbye.","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["10eedb7316e483b3f1b59714-1"]},{"kind":"task","text":"Refund 5.","id":2,"parent":1,"depth":2},{"kind":"step","calls":[{"tool":"refund","args":{"order":5},"id":"call_3_0","observation":"Refunded 5."}],"id":3,"parent":2,"depth":3,"model_calls":["e23b0a7a7988726eb8c73e52-1"]},{"kind":"answer","answer":"Refunded 5.","ending":"answered","id":4,"parent":3,"depth":4,"model_calls":["f38ff6c9b00bb75dc5c89342-1"]}]',4,'[["step_added", 0, null], ["model_call", null, "10eedb7316e483b3f1b59714-1"], ["step_added", 1, null], ["step_added", 2, null], ["model_call", null, "e23b0a7a7988726eb8c73e52-1"], ["step_added", 3, null], ["tool_call", 3, "call_3_0"], ["model_call", null, "f38ff6c9b00bb75dc5c89342-1"], ["step_added", 4, null]]');
INSERT INTO "traces" VALUES('7b4df1d767b8c81b56b26d88','[{"kind":"task","text":"Refund 2."},{"kind":"step","calls":[{"tool":"refund","args":{"order":2},"id":"call_1_0","observation":"Refunded 2."}],"id":1,"parent":0,"depth":1,"model_calls":["3693f851b47a043e4579a307-1"]},{"kind":"answer","answer":"Refunded 2.","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["289642c7d696ba6007acb08a-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "3693f851b47a043e4579a307-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "289642c7d696ba6007acb08a-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('453a06c7f65bddac23c94fb9','[{"kind":"task","text":"Refund 1."},{"kind":"step","calls":[{"tool":"refund","args":{"order":1},"id":"call_1_0","observation":"Refunded 1."}],"id":1,"parent":0,"depth":1,"model_calls":["1497cf93195ac8a9971d1212-1"]},{"kind":"answer","answer":"Refunded 1.","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["4ea1e306ad8351391d4157a9-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "1497cf93195ac8a9971d1212-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "4ea1e306ad8351391d4157a9-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('c717bfb76011d63d10ae147b','[{"kind":"task","text":"Stare."},{"kind":"step","calls":[{"tool":"refunds","args":{},"id":"call_1_0","observation":"[]"}],"id":1,"parent":0,"depth":1,"model_calls":["0dea5af97a8bf5ad8a73bd9f-1"]},{"kind":"step","calls":[{"tool":"refunds","args":{},"id":"call_2_0","observation":"[]"}],"notice":"You have done exactly this before, with the same result. Do something different, or give your answer.","id":2,"parent":1,"depth":2,"model_calls":["98a17f8038d9eb4d06d01b8f-1"]},{"kind":"step","calls":[{"tool":"refunds","args":{},"id":"call_3_0","observation":"[]"}],"notice":"You have done exactly this before, with the same result. Do something different, or give your answer.","id":3,"parent":2,"depth":3,"model_calls":["9c139aaeb5c87e4ca323f683-1"]},{"kind":"step","calls":[{"tool":"refunds","args":{},"id":"call_4_0","observation":"[]"}],"ending":"loop","id":4,"parent":3,"depth":4,"model_calls":["05a472c72913c0d53046937d-1"]}]',4,'[["step_added", 0, null], ["model_call", null, "0dea5af97a8bf5ad8a73bd9f-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "98a17f8038d9eb4d06d01b8f-1"], ["step_added", 2, null], ["tool_call", 2, "call_2_0"], ["model_call", null, "9c139aaeb5c87e4ca323f683-1"], ["step_added", 3, null], ["tool_call", 3, "call_3_0"], ["model_call", null, "05a472c72913c0d53046937d-1"], ["step_added", 4, null], ["tool_call", 4, "call_4_0"]]');
INSERT INTO "traces" VALUES('163700dd3064498933fbced0','[{"kind":"task","text":"Refund 9."},{"kind":"step","calls":[{"tool":"refund","args":{"order":9},"id":"call_1_0","observation":"Refunded 9."}],"id":1,"parent":0,"depth":1,"model_calls":["794318f6b7bfaf73dbfd5eb0-1"]},{"kind":"answer","answer":"Refunded 9.","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["8209919d8605bd415c16e27c-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "794318f6b7bfaf73dbfd5eb0-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "8209919d8605bd415c16e27c-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('3351c3431833fe6f13adb43d','[{"kind":"task","text":"Refund 3."},{"kind":"step","calls":[{"tool":"refund","args":{"order":3},"id":"call_1_0","observation":"Refunded 3."}],"id":1,"parent":0,"depth":1,"model_calls":["89dce244d10f0a2c59062cf2-1"]},{"kind":"answer","answer":"Refunded 3.","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["ba86a52dec0cf6f8716c05e6-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "89dce244d10f0a2c59062cf2-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "ba86a52dec0cf6f8716c05e6-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('5b5a0354b38bf4e026eb6da5','[{"kind":"task","text":"Refund 1."},{"kind":"step","calls":[{"tool":"refund","args":{"order":1},"id":"call_1_0","observation":"Refunded 1."}],"id":1,"parent":0,"depth":1,"model_calls":["1497cf93195ac8a9971d1212-1"]},{"kind":"answer","answer":"Refunded 1.","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["4ea1e306ad8351391d4157a9-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "1497cf93195ac8a9971d1212-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "4ea1e306ad8351391d4157a9-1"], ["step_added", 2, null]]');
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
INSERT INTO "variants" VALUES('act','act',0,'[]','','act','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "seed": 0, "state": "state_with_a_clock (source 7891f59d)", "tool calls": "auto", "tools": {"refund": {"code": "refund (source 189f5037)", "parameters": ["order", "note"], "read-only": false}, "refund_both": {"code": "refund_both (source 458a8e82)", "parameters": ["first", "second"], "read-only": false}, "refunds": {"code": "refunds (source 061e3972)", "parameters": [], "read-only": true}, "undo": {"code": "undo (source ccdad738)", "parameters": ["order"], "read-only": false}}}','{"approve": "none", "the code behind the checks": "_ticks b6f551a4\nstate_with_a_clock 7246c2e6", "the code behind the environment": "", "the code behind the tools": "make_tools 83f76494", "the description of refund": "\n{\n \"additionalProperties\": false,\n \"properties\": {\n  \"note\": {\n   \"default\": \"\",\n   \"type\": \"string\"\n  },\n  \"order\": {\n   \"type\": \"integer\"\n  }\n },\n \"required\": [\n  \"order\"\n ],\n \"type\": \"object\"\n}", "the description of refund_both": "\n{\n \"additionalProperties\": false,\n \"properties\": {\n  \"first\": {\n   \"type\": \"integer\"\n  },\n  \"second\": {\n   \"type\": \"integer\"\n  }\n },\n \"required\": [\n  \"first\",\n  \"second\"\n ],\n \"type\": \"object\"\n}", "the description of refunds": "\n{\n \"additionalProperties\": false,\n \"properties\": {},\n \"type\": \"object\"\n}", "the description of undo": "\n{\n \"additionalProperties\": false,\n \"properties\": {\n  \"order\": {\n   \"type\": \"integer\"\n  }\n },\n \"required\": [\n  \"order\"\n ],\n \"type\": \"object\"\n}", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to verify": ""}',NULL,1,NULL,0,8);
COMMIT;
