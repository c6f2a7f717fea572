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
INSERT INTO "episodes" VALUES('5d6b1e281249e5b084ee92f4','act','say 1',0,'answered',0.5,'half','half',NULL,NULL,NULL,0,1,25,3,0,NULL,1.1631250000618820195e-03,0,0,'act','Only half of it.',NULL);
INSERT INTO "episodes" VALUES('51c62bc1b6b1fa2b102ac1c8','act','say 0',0,'answered',1.0,'2','2',NULL,NULL,NULL,0,1,25,3,0,NULL,9.17869999966569594107e-04,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('4e8d37bdfff0ff1790c21f78','act','say 2',0,'answered',NULL,'no score','no score',NULL,NULL,NULL,0,1,25,4,0,NULL,5.65574000006563437636e-04,0,0,'act','It cannot be told.',NULL);
INSERT INTO "episodes" VALUES('300e86f872a2d8deb4f30a3a','act','say 3',0,'error',0.0,'raise',NULL,'The scorer failed: KeyError: ''raise''',NULL,NULL,0,1,25,3,0,NULL,1.00528999996640777681e-03,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('61f9118b88ef6c40ce431553','act','say 4',0,'error',0.0,'return text',NULL,'The scorer must return a bool or a number from 0 to 1, or a Score of one, not ''return text''.',NULL,NULL,0,1,25,4,0,NULL,1.14907499994387762853e-03,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('5232921d0b436e7a399ad3a6','act','say 5',0,'answered',0.0,'Too rude.','Too rude.',NULL,NULL,NULL,0,1,25,4,0,NULL,1.01974100005008949665e-03,0,0,'act','Too rude.',NULL);
INSERT INTO "episodes" VALUES('1ae85cefbae47fb963dbcf76','act','say 6',0,'answered',0.0,'Missing write: pay(1).','Missing write: pay(1).',NULL,NULL,NULL,0,1,25,5,0,NULL,4.56004399995890707941e-03,0,0,'act','Missing write: pay(1).',NULL);
INSERT INTO "episodes" VALUES('e787ec8441ca6e4b158df86c','act','say 7',0,'answered',0.0,'Extra write: pay(2).','Extra write: pay(2).',NULL,NULL,NULL,0,1,25,5,0,NULL,7.73995000031391100492e-04,0,0,'act','Extra write: pay(2).',NULL);
INSERT INTO "episodes" VALUES('c64369042bef5f725c84fd24','act+retry:trials=2:temperature=0.7:feedback=oracle','say 0',0,'answered',1.0,'2','2',NULL,NULL,NULL,0,1,25,3,0,NULL,1.10854419999668607488e-02,0,0,'act+retry:trials=2:temperature=0.7:feedback=oracle',NULL,NULL);
INSERT INTO "episodes" VALUES('ebeb7467baa41912ce176647','act+retry:trials=2:temperature=0.7:feedback=oracle','say 3',0,'error',0.0,'raise',NULL,'The scorer failed: KeyError: ''raise''',NULL,NULL,0,1,25,3,0,NULL,9.60718600003929168451e-03,0,0,'act+retry:trials=2:temperature=0.7:feedback=oracle',NULL,NULL);
INSERT INTO "episodes" VALUES('082484fdebbdf18c5ef17fdd','act+retry:trials=2:temperature=0.7:feedback=oracle','say 4',0,'error',0.0,'return text',NULL,'The scorer must return a bool or a number from 0 to 1, or a Score of one, not ''return text''.',NULL,NULL,0,1,25,4,0,NULL,9.8379910000403469894e-03,0,0,'act+retry:trials=2:temperature=0.7:feedback=oracle',NULL,NULL);
INSERT INTO "episodes" VALUES('ff58f4f45292d1d7d84ccd6a','act+retry:trials=2:temperature=0.7:feedback=oracle','say 1',0,'answered',0.5,'half','half',NULL,NULL,NULL,0,2,50,6,0,NULL,9.34995300008267804514e-03,0,0,'act+retry:trials=2:temperature=0.7:feedback=oracle','Only half of it.',NULL);
INSERT INTO "episodes" VALUES('313faec347e95033f0f84032','act+retry:trials=2:temperature=0.7:feedback=oracle','say 2',0,'answered',NULL,'no score','no score',NULL,NULL,NULL,0,2,50,8,0,NULL,8.77144899993709259433e-03,0,0,'act+retry:trials=2:temperature=0.7:feedback=oracle','It cannot be told.',NULL);
INSERT INTO "episodes" VALUES('e9b6766f39b8671d499d5f85','act+retry:trials=2:temperature=0.7:feedback=oracle','say 5',0,'answered',0.0,'Too rude.','Too rude.',NULL,NULL,NULL,0,2,50,8,0,NULL,1.0242022999932487437e-02,0,0,'act+retry:trials=2:temperature=0.7:feedback=oracle','Too rude.',NULL);
INSERT INTO "episodes" VALUES('25752ebe368e7d25f7f8e700','act+retry:trials=2:temperature=0.7:feedback=oracle','say 6',0,'answered',0.0,'Missing write: pay(1).','Missing write: pay(1).',NULL,NULL,NULL,0,2,50,10,0,NULL,8.28345100001115497434e-03,0,0,'act+retry:trials=2:temperature=0.7:feedback=oracle','Missing write: pay(1).',NULL);
INSERT INTO "episodes" VALUES('72989ea8911a7f90a4ba0104','act+retry:trials=2:temperature=0.7:feedback=oracle','say 7',0,'answered',0.0,'Extra write: pay(2).','Extra write: pay(2).',NULL,NULL,NULL,0,2,50,10,0,NULL,7.89061500006482674507e-03,0,0,'act+retry:trials=2:temperature=0.7:feedback=oracle','Extra write: pay(2).',NULL);
INSERT INTO "episodes" VALUES('00f03574fe352db4e28af11f','act','say 8',0,'answered',0.0,'Missing write: pay(1). Extra write: pay(2).','Missing write: pay(1). Extra write: pay(2).',NULL,NULL,NULL,0,1,25,8,0,NULL,3.41917299999749957351e-03,0,0,'act','Missing write: pay(1). Extra write: pay(2).',NULL);
INSERT INTO "episodes" VALUES('62882dada5d4a25b2c89e385','act+retry:trials=2:temperature=0.7:feedback=oracle','say 8',0,'answered',0.0,'Missing write: pay(1). Extra write: pay(2).','Missing write: pay(1). Extra write: pay(2).',NULL,NULL,NULL,0,2,50,16,0,NULL,2.2212850000187245314e-03,0,0,'act+retry:trials=2:temperature=0.7:feedback=oracle','Missing write: pay(1). Extra write: pay(2).',NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": null, "environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "scorer": "score (source be429ff8)", "seed": 0, "tool calls": "auto", "tools": {}}');
INSERT INTO "facts" VALUES('details','{"the list of arguments bound to the scorer score (source be429ff8)": ""}');
INSERT INTO "facts" VALUES('conversation','{}');
INSERT INTO "facts" VALUES('repeats','1');
INSERT INTO "facts" VALUES('latest','["act", "act+retry:trials=2:temperature=0.7:feedback=oracle"]');
INSERT INTO "facts" VALUES('stopped','null');
INSERT INTO "facts" VALUES('agent files','{"act": "# Pass model to Agent.from_file, since a file cannot hold that.\nversion: 1\nstrategy: act\ncalculator: false\nneeds:\n- model\n", "act+retry:trials=2:temperature=0.7:feedback=oracle": "# Pass model to Agent.from_file, since a file cannot hold that.\nversion: 1\nstrategy: act+retry:trials=2:feedback=oracle\ncalculator: false\nneeds:\n- model\n"}');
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
INSERT INTO "model_calls" VALUES('5d6b1e281249e5b084ee92f4','96b735bcab1761ee3c001225-1','502c122390f2f9990207e21e','1808d7b6f4c189dc224b76dd',NULL,28,'{"text":"Final Answer: half","usage":{"calls":1,"input_tokens":25,"output_tokens":3},"seconds":0.0001416210000115825,"key":"96b735bcab1761ee3c001225-1"}');
INSERT INTO "model_calls" VALUES('51c62bc1b6b1fa2b102ac1c8','32b81517a9c1f622f1eecccd-1','a246f250db6e0fc836b113fe','1808d7b6f4c189dc224b76dd',NULL,28,'{"text":"Final Answer: 2","usage":{"calls":1,"input_tokens":25,"output_tokens":3},"seconds":0.00006619900000259804,"key":"32b81517a9c1f622f1eecccd-1"}');
INSERT INTO "model_calls" VALUES('4e8d37bdfff0ff1790c21f78','d89cd837865afb1301fe395a-1','716ecae379311a6c14441e22','1808d7b6f4c189dc224b76dd',NULL,29,'{"text":"Final Answer: no score","usage":{"calls":1,"input_tokens":25,"output_tokens":4},"seconds":0.00005110699999022472,"key":"d89cd837865afb1301fe395a-1"}');
INSERT INTO "model_calls" VALUES('300e86f872a2d8deb4f30a3a','d0eb21e6398f389c23e67e12-1','d345ec2f9ba964161b55d1b0','1808d7b6f4c189dc224b76dd',NULL,28,'{"text":"Final Answer: raise","usage":{"calls":1,"input_tokens":25,"output_tokens":3},"seconds":0.00007353000000875909,"key":"d0eb21e6398f389c23e67e12-1"}');
INSERT INTO "model_calls" VALUES('61f9118b88ef6c40ce431553','675652c0b6e8a5856b3f2f11-1','243882fa7e83ad2e8fa6b75c','1808d7b6f4c189dc224b76dd',NULL,29,'{"text":"Final Answer: return text","usage":{"calls":1,"input_tokens":25,"output_tokens":4},"seconds":0.00005231800003002718,"key":"675652c0b6e8a5856b3f2f11-1"}');
INSERT INTO "model_calls" VALUES('5232921d0b436e7a399ad3a6','0198d1e95a0306c9727b1ce4-1','300987bb3077ef201abbea51','1808d7b6f4c189dc224b76dd',NULL,29,'{"text":"Final Answer: Too rude.","usage":{"calls":1,"input_tokens":25,"output_tokens":4},"seconds":0.00008655900001031114,"key":"0198d1e95a0306c9727b1ce4-1"}');
INSERT INTO "model_calls" VALUES('1ae85cefbae47fb963dbcf76','f571a9c757abcbc0c9b89879-1','da931d25ffb65a9463523d36','1808d7b6f4c189dc224b76dd',NULL,30,'{"text":"Final Answer: Missing write: pay(1).","usage":{"calls":1,"input_tokens":25,"output_tokens":5},"seconds":0.00007054500008507603,"key":"f571a9c757abcbc0c9b89879-1"}');
INSERT INTO "model_calls" VALUES('e787ec8441ca6e4b158df86c','823601d78667b9cf50d48862-1','9f71567eef63c927d1a64b45','1808d7b6f4c189dc224b76dd',NULL,30,'{"text":"Final Answer: Extra write: pay(2).","usage":{"calls":1,"input_tokens":25,"output_tokens":5},"seconds":0.00007003400003213756,"key":"823601d78667b9cf50d48862-1"}');
INSERT INTO "model_calls" VALUES('c64369042bef5f725c84fd24','32b81517a9c1f622f1eecccd-1','a246f250db6e0fc836b113fe','1808d7b6f4c189dc224b76dd',NULL,28,'{"text":"Final Answer: 2","usage":{"calls":1,"input_tokens":25,"output_tokens":3},"seconds":0.00007041499998194922,"key":"32b81517a9c1f622f1eecccd-1"}');
INSERT INTO "model_calls" VALUES('ff58f4f45292d1d7d84ccd6a','96b735bcab1761ee3c001225-1','502c122390f2f9990207e21e','1808d7b6f4c189dc224b76dd',NULL,28,'{"text":"Final Answer: half","usage":{"calls":1,"input_tokens":25,"output_tokens":3},"seconds":0.00007757599996693898,"key":"96b735bcab1761ee3c001225-1"}');
INSERT INTO "model_calls" VALUES('313faec347e95033f0f84032','d89cd837865afb1301fe395a-1','716ecae379311a6c14441e22','1808d7b6f4c189dc224b76dd',NULL,29,'{"text":"Final Answer: no score","usage":{"calls":1,"input_tokens":25,"output_tokens":4},"seconds":0.00007975899995926738,"key":"d89cd837865afb1301fe395a-1"}');
INSERT INTO "model_calls" VALUES('ebeb7467baa41912ce176647','d0eb21e6398f389c23e67e12-1','d345ec2f9ba964161b55d1b0','1808d7b6f4c189dc224b76dd',NULL,28,'{"text":"Final Answer: raise","usage":{"calls":1,"input_tokens":25,"output_tokens":3},"seconds":0.00004557800002658041,"key":"d0eb21e6398f389c23e67e12-1"}');
INSERT INTO "model_calls" VALUES('082484fdebbdf18c5ef17fdd','675652c0b6e8a5856b3f2f11-1','243882fa7e83ad2e8fa6b75c','1808d7b6f4c189dc224b76dd',NULL,29,'{"text":"Final Answer: return text","usage":{"calls":1,"input_tokens":25,"output_tokens":4},"seconds":0.000038506999999299296,"key":"675652c0b6e8a5856b3f2f11-1"}');
INSERT INTO "model_calls" VALUES('e9b6766f39b8671d499d5f85','0198d1e95a0306c9727b1ce4-1','300987bb3077ef201abbea51','1808d7b6f4c189dc224b76dd',NULL,29,'{"text":"Final Answer: Too rude.","usage":{"calls":1,"input_tokens":25,"output_tokens":4},"seconds":0.00003698500006521499,"key":"0198d1e95a0306c9727b1ce4-1"}');
INSERT INTO "model_calls" VALUES('25752ebe368e7d25f7f8e700','f571a9c757abcbc0c9b89879-1','da931d25ffb65a9463523d36','1808d7b6f4c189dc224b76dd',NULL,30,'{"text":"Final Answer: Missing write: pay(1).","usage":{"calls":1,"input_tokens":25,"output_tokens":5},"seconds":0.000047842000071796065,"key":"f571a9c757abcbc0c9b89879-1"}');
INSERT INTO "model_calls" VALUES('72989ea8911a7f90a4ba0104','823601d78667b9cf50d48862-1','9f71567eef63c927d1a64b45','1808d7b6f4c189dc224b76dd',NULL,30,'{"text":"Final Answer: Extra write: pay(2).","usage":{"calls":1,"input_tokens":25,"output_tokens":5},"seconds":0.00003686499997002102,"key":"823601d78667b9cf50d48862-1"}');
INSERT INTO "model_calls" VALUES('ff58f4f45292d1d7d84ccd6a','89392bc30c9c1ceb1929d2a1-1','502c122390f2f9990207e21e','df8c4823a24eafb596a01311',113121902,28,'{"text":"Final Answer: half","usage":{"calls":1,"input_tokens":25,"output_tokens":3},"seconds":0.00005423100003554282,"key":"89392bc30c9c1ceb1929d2a1-1"}');
INSERT INTO "model_calls" VALUES('313faec347e95033f0f84032','f6dc49a55c340af72f2096c2-1','716ecae379311a6c14441e22','df8c4823a24eafb596a01311',2034651381,29,'{"text":"Final Answer: no score","usage":{"calls":1,"input_tokens":25,"output_tokens":4},"seconds":0.000060620999988714175,"key":"f6dc49a55c340af72f2096c2-1"}');
INSERT INTO "model_calls" VALUES('e9b6766f39b8671d499d5f85','e5999471ea8b1c62dc5558af-1','300987bb3077ef201abbea51','df8c4823a24eafb596a01311',1692815276,29,'{"text":"Final Answer: Too rude.","usage":{"calls":1,"input_tokens":25,"output_tokens":4},"seconds":0.00007654399996681605,"key":"e5999471ea8b1c62dc5558af-1"}');
INSERT INTO "model_calls" VALUES('25752ebe368e7d25f7f8e700','090a02ab365aede3aaec5093-1','da931d25ffb65a9463523d36','df8c4823a24eafb596a01311',2089842441,30,'{"text":"Final Answer: Missing write: pay(1).","usage":{"calls":1,"input_tokens":25,"output_tokens":5},"seconds":0.00013389000002916873,"key":"090a02ab365aede3aaec5093-1"}');
INSERT INTO "model_calls" VALUES('72989ea8911a7f90a4ba0104','318d9b0f309f1cf1d17bf5ad-1','9f71567eef63c927d1a64b45','df8c4823a24eafb596a01311',355127761,30,'{"text":"Final Answer: Extra write: pay(2).","usage":{"calls":1,"input_tokens":25,"output_tokens":5},"seconds":0.000049393999915992026,"key":"318d9b0f309f1cf1d17bf5ad-1"}');
INSERT INTO "model_calls" VALUES('00f03574fe352db4e28af11f','8f2855391894398fc7609e07-1','c66ab4acec48952f5a38d9aa','1808d7b6f4c189dc224b76dd',NULL,33,'{"text":"Final Answer: Missing write: pay(1). Extra write: pay(2).","usage":{"calls":1,"input_tokens":25,"output_tokens":8},"seconds":0.00011418099995808006,"key":"8f2855391894398fc7609e07-1"}');
INSERT INTO "model_calls" VALUES('62882dada5d4a25b2c89e385','8f2855391894398fc7609e07-1','c66ab4acec48952f5a38d9aa','1808d7b6f4c189dc224b76dd',NULL,33,'{"text":"Final Answer: Missing write: pay(1). Extra write: pay(2).","usage":{"calls":1,"input_tokens":25,"output_tokens":8},"seconds":0.00006559799999195093,"key":"8f2855391894398fc7609e07-1"}');
INSERT INTO "model_calls" VALUES('62882dada5d4a25b2c89e385','362468c9f2ab3d65e24f2a94-1','c66ab4acec48952f5a38d9aa','df8c4823a24eafb596a01311',798698176,33,'{"text":"Final Answer: Missing write: pay(1). Extra write: pay(2).","usage":{"calls":1,"input_tokens":25,"output_tokens":8},"seconds":0.00016429499999048858,"key":"362468c9f2ab3d65e24f2a94-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('0e9555083d53a1cfcd56ab59','{"role":"system","content":"You solve a task one step at a time.\n\nWhen you know the answer, reply in this form:\nFinal Answer: the answer","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('97ec66e235666a375bd1979c','{"role":"user","content":"Question: say 1","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('6dc622352aa7dbfe840cd016','{"role":"user","content":"Question: say 0","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('263e3083506609bbb2cdb46b','{"role":"user","content":"Question: say 2","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('81769f35c17edcc6d26074a3','{"role":"user","content":"Question: say 3","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d92a0b32a4b168357d547161','{"role":"user","content":"Question: say 4","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('58a0e1a1fbf4333469ea48a1','{"role":"user","content":"Question: say 5","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('92b38eceae69396a9517be9c','{"role":"user","content":"Question: say 6","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e2a030bbf6f989a31a0448b2','{"role":"user","content":"Question: say 7","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('df8c4823a24eafb596a01311','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.7, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('5f7e05127c28ce8dad5e23a4','{"role":"user","content":"Question: say 8","calls":[],"call_id":null,"raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('say 0','say 0','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('say 1','say 1','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('say 2','say 2','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('say 3','say 3','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('say 4','say 4','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('say 5','say 5','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('say 6','say 6','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('say 7','say 7','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('say 8','say 8','2','{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('243882fa7e83ad2e8fa6b75c','e5ecb3292cceffd13b46382a','d92a0b32a4b168357d547161');
INSERT INTO "threads" VALUES('300987bb3077ef201abbea51','e5ecb3292cceffd13b46382a','58a0e1a1fbf4333469ea48a1');
INSERT INTO "threads" VALUES('502c122390f2f9990207e21e','e5ecb3292cceffd13b46382a','97ec66e235666a375bd1979c');
INSERT INTO "threads" VALUES('716ecae379311a6c14441e22','e5ecb3292cceffd13b46382a','263e3083506609bbb2cdb46b');
INSERT INTO "threads" VALUES('9f71567eef63c927d1a64b45','e5ecb3292cceffd13b46382a','e2a030bbf6f989a31a0448b2');
INSERT INTO "threads" VALUES('a246f250db6e0fc836b113fe','e5ecb3292cceffd13b46382a','6dc622352aa7dbfe840cd016');
INSERT INTO "threads" VALUES('c66ab4acec48952f5a38d9aa','e5ecb3292cceffd13b46382a','5f7e05127c28ce8dad5e23a4');
INSERT INTO "threads" VALUES('d345ec2f9ba964161b55d1b0','e5ecb3292cceffd13b46382a','81769f35c17edcc6d26074a3');
INSERT INTO "threads" VALUES('da931d25ffb65a9463523d36','e5ecb3292cceffd13b46382a','92b38eceae69396a9517be9c');
INSERT INTO "threads" VALUES('e5ecb3292cceffd13b46382a',NULL,'0e9555083d53a1cfcd56ab59');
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
INSERT INTO "traces" VALUES('5d6b1e281249e5b084ee92f4','[{"kind":"task","text":"say 1"},{"kind":"answer","answer":"half","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["96b735bcab1761ee3c001225-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "96b735bcab1761ee3c001225-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('51c62bc1b6b1fa2b102ac1c8','[{"kind":"task","text":"say 0"},{"kind":"answer","answer":"2","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["32b81517a9c1f622f1eecccd-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "32b81517a9c1f622f1eecccd-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('4e8d37bdfff0ff1790c21f78','[{"kind":"task","text":"say 2"},{"kind":"answer","answer":"no score","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["d89cd837865afb1301fe395a-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "d89cd837865afb1301fe395a-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('300e86f872a2d8deb4f30a3a','[{"kind":"task","text":"say 3"},{"kind":"answer","answer":"raise","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["d0eb21e6398f389c23e67e12-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "d0eb21e6398f389c23e67e12-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('61f9118b88ef6c40ce431553','[{"kind":"task","text":"say 4"},{"kind":"answer","answer":"return text","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["675652c0b6e8a5856b3f2f11-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "675652c0b6e8a5856b3f2f11-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('5232921d0b436e7a399ad3a6','[{"kind":"task","text":"say 5"},{"kind":"answer","answer":"Too rude.","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["0198d1e95a0306c9727b1ce4-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "0198d1e95a0306c9727b1ce4-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('1ae85cefbae47fb963dbcf76','[{"kind":"task","text":"say 6"},{"kind":"answer","answer":"Missing write: pay(1).","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["f571a9c757abcbc0c9b89879-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "f571a9c757abcbc0c9b89879-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('e787ec8441ca6e4b158df86c','[{"kind":"task","text":"say 7"},{"kind":"answer","answer":"Extra write: pay(2).","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["823601d78667b9cf50d48862-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "823601d78667b9cf50d48862-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('c64369042bef5f725c84fd24','[{"kind":"task","text":"say 0"},{"kind":"answer","answer":"2","ending":"answered","value":1.0,"id":1,"parent":0,"depth":1,"model_calls":["32b81517a9c1f622f1eecccd-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "32b81517a9c1f622f1eecccd-1"], ["step_added", 1, null], ["step_valued", 1, [1.0, null, 0]]]');
INSERT INTO "traces" VALUES('ebeb7467baa41912ce176647','[{"kind":"task","text":"say 3"},{"kind":"answer","answer":"raise","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["d0eb21e6398f389c23e67e12-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "d0eb21e6398f389c23e67e12-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('082484fdebbdf18c5ef17fdd','[{"kind":"task","text":"say 4"},{"kind":"answer","answer":"return text","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["675652c0b6e8a5856b3f2f11-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "675652c0b6e8a5856b3f2f11-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('ff58f4f45292d1d7d84ccd6a','[{"kind":"task","text":"say 1"},{"kind":"answer","answer":"half","ending":"answered","feedback":"The answer is wrong.","value":0.0,"id":1,"parent":0,"depth":1,"model_calls":["96b735bcab1761ee3c001225-1"]},{"kind":"answer","answer":"half","ending":"answered","id":2,"parent":0,"depth":1,"model_calls":["89392bc30c9c1ceb1929d2a1-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "96b735bcab1761ee3c001225-1"], ["step_added", 1, null], ["step_valued", 1, [0.0, null, 0]], ["model_call", null, "89392bc30c9c1ceb1929d2a1-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('313faec347e95033f0f84032','[{"kind":"task","text":"say 2"},{"kind":"answer","answer":"no score","ending":"answered","feedback":"The answer is wrong.","value":0.0,"id":1,"parent":0,"depth":1,"model_calls":["d89cd837865afb1301fe395a-1"]},{"kind":"answer","answer":"no score","ending":"answered","id":2,"parent":0,"depth":1,"model_calls":["f6dc49a55c340af72f2096c2-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "d89cd837865afb1301fe395a-1"], ["step_added", 1, null], ["step_valued", 1, [0.0, null, 0]], ["model_call", null, "f6dc49a55c340af72f2096c2-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('e9b6766f39b8671d499d5f85','[{"kind":"task","text":"say 5"},{"kind":"answer","answer":"Too rude.","ending":"answered","feedback":"The answer is wrong.","value":0.0,"id":1,"parent":0,"depth":1,"model_calls":["0198d1e95a0306c9727b1ce4-1"]},{"kind":"answer","answer":"Too rude.","ending":"answered","id":2,"parent":0,"depth":1,"model_calls":["e5999471ea8b1c62dc5558af-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "0198d1e95a0306c9727b1ce4-1"], ["step_added", 1, null], ["step_valued", 1, [0.0, null, 0]], ["model_call", null, "e5999471ea8b1c62dc5558af-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('25752ebe368e7d25f7f8e700','[{"kind":"task","text":"say 6"},{"kind":"answer","answer":"Missing write: pay(1).","ending":"answered","feedback":"The answer is wrong.","value":0.0,"id":1,"parent":0,"depth":1,"model_calls":["f571a9c757abcbc0c9b89879-1"]},{"kind":"answer","answer":"Missing write: pay(1).","ending":"answered","id":2,"parent":0,"depth":1,"model_calls":["090a02ab365aede3aaec5093-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "f571a9c757abcbc0c9b89879-1"], ["step_added", 1, null], ["step_valued", 1, [0.0, null, 0]], ["model_call", null, "090a02ab365aede3aaec5093-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('72989ea8911a7f90a4ba0104','[{"kind":"task","text":"say 7"},{"kind":"answer","answer":"Extra write: pay(2).","ending":"answered","feedback":"The answer is wrong.","value":0.0,"id":1,"parent":0,"depth":1,"model_calls":["823601d78667b9cf50d48862-1"]},{"kind":"answer","answer":"Extra write: pay(2).","ending":"answered","id":2,"parent":0,"depth":1,"model_calls":["318d9b0f309f1cf1d17bf5ad-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "823601d78667b9cf50d48862-1"], ["step_added", 1, null], ["step_valued", 1, [0.0, null, 0]], ["model_call", null, "318d9b0f309f1cf1d17bf5ad-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('00f03574fe352db4e28af11f','[{"kind":"task","text":"say 8"},{"kind":"answer","answer":"Missing write: pay(1). Extra write: pay(2).","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["8f2855391894398fc7609e07-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "8f2855391894398fc7609e07-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('62882dada5d4a25b2c89e385','[{"kind":"task","text":"say 8"},{"kind":"answer","answer":"Missing write: pay(1). Extra write: pay(2).","ending":"answered","feedback":"The answer is wrong.","value":0.0,"id":1,"parent":0,"depth":1,"model_calls":["8f2855391894398fc7609e07-1"]},{"kind":"answer","answer":"Missing write: pay(1). Extra write: pay(2).","ending":"answered","id":2,"parent":0,"depth":1,"model_calls":["362468c9f2ab3d65e24f2a94-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "8f2855391894398fc7609e07-1"], ["step_added", 1, null], ["step_valued", 1, [0.0, null, 0]], ["model_call", null, "362468c9f2ab3d65e24f2a94-1"], ["step_added", 2, null]]');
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
INSERT INTO "variants" VALUES('act','act',0,'[]','','act','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {}}','{"approve": "none", "the code behind the checks": "", "the code behind the environment": "", "the code behind the tools": "", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to verify": ""}',NULL,1,NULL,0,9);
INSERT INTO "variants" VALUES('act+retry:trials=2:temperature=0.7:feedback=oracle','act+retry:trials=2:temperature=0.7:feedback=oracle',1,'[]','','act+retry:trials=2:feedback=oracle','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {}}','{"approve": "none", "the code behind the checks": "", "the code behind the environment": "", "the code behind the tools": "", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to verify": ""}',NULL,1,NULL,1,9);
COMMIT;
