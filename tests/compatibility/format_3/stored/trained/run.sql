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
INSERT INTO "episodes" VALUES('44293b86a8d1227070537c67','act+bfs:width=1:depth=20:samples=4:temperature=0.8:generator=auto:evaluator=logprob:merge=true:pick=best','1',0,'answered',1.0,'Floor 2.',NULL,NULL,NULL,NULL,0,2,167,0,63,0.0,5.16611020000254939077e-02,0,0,'adapter',NULL,NULL);
INSERT INTO "episodes" VALUES('873b29dacb455d043b7592b0','act+bfs:width=1:depth=20:samples=4:temperature=0.8:generator=auto:evaluator=likelihood:merge=true:pick=best+eot:encoder=encoder:graph=tree','1',0,'answered',1.0,'Floor 2.',NULL,NULL,NULL,NULL,0,6,1873,0,571,0.0,1.02980473000002348271e-01,0,0,'encoder',NULL,NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": null, "compact prompt": true, "environment": {"class": "Stairs (source e9080d2a)", "height": 2}, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "local:./tiny", "model options": {"adapter": "727dd88eb79440bb8d36b64b", "max_tokens": 1024, "precision": "float32"}, "output type": null, "scorer": "environment", "seed": 0, "tool calls": "auto", "tools": {}}');
INSERT INTO "facts" VALUES('details','{"the list of arguments bound to the scorer environment": ""}');
INSERT INTO "facts" VALUES('conversation','{}');
INSERT INTO "facts" VALUES('repeats','1');
INSERT INTO "facts" VALUES('latest','["adapter", "encoder"]');
INSERT INTO "facts" VALUES('encoder losses','{"encoder": [{"loss": 6.073268890380859, "step": 1.0}, {"loss": 6.06848669052124, "step": 2.0}, {"loss": 6.063589096069336, "step": 3.0}, {"loss": 6.060163974761963, "step": 4.0}]}');
INSERT INTO "facts" VALUES('stopped','null');
INSERT INTO "facts" VALUES('agent files','{"adapter": "version: 1\nmodel: local:../tiny\nmodel_options:\n  precision: float32\n  cache_gb: 0.05\nstrategy: act+bfs:width=1:evaluator=logprob\nadapter: ../adapter\ncalculator: false\nenv: ../shop.py:Stairs\n", "encoder": "version: 1\nmodel: local:../tiny\nmodel_options:\n  precision: float32\n  cache_gb: 0.05\nstrategy: act+bfs:width=1+eot\nencoder: ../encoder\ncalculator: false\nenv: ../shop.py:Stairs\n"}');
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
INSERT INTO "model_calls" VALUES('44293b86a8d1227070537c67','9be86c0f3ab59f2d6dc38aea-1','4cf74a5e014e152c5855136a','32f8f8a503fe15dbe2c8c314',NULL,68,'{"usage":{"calls":1,"input_tokens":68,"dollars":0.0},"logprobs":[-23.287845611572266,-12.4132719039917],"seconds":0.02492596600006891,"key":"9be86c0f3ab59f2d6dc38aea-1"}');
INSERT INTO "model_calls" VALUES('44293b86a8d1227070537c67','c3a4f6132b7e45c9cf1a75a4-1','07d26007d71bff8b548cb99d','32f8f8a503fe15dbe2c8c314',NULL,99,'{"usage":{"calls":1,"input_tokens":99,"cached_tokens":63,"dollars":0.0},"logprobs":[-25.58698272705078,-12.940267562866211],"seconds":0.01996404099998017,"key":"c3a4f6132b7e45c9cf1a75a4-1"}');
INSERT INTO "model_calls" VALUES('873b29dacb455d043b7592b0','710e8d7ee993ac7eddb4a50e-1','b9b5216bd3c56f8896a085fe','6946594ee9c3f59aae7e1783',NULL,272,'{"usage":{"calls":1,"input_tokens":272,"dollars":0.0},"logprobs":[-69.48796844482422,-58.536624908447266],"seconds":0.045025329000054626,"key":"710e8d7ee993ac7eddb4a50e-1"}');
INSERT INTO "model_calls" VALUES('873b29dacb455d043b7592b0','10bf859b9f9979449a5a7cab-1','bddd6a278f2d3c1d7f8f29be','4f4ad040247b3fb37d13b621',NULL,294,'{"usage":{"calls":1,"input_tokens":294,"cached_tokens":12,"dollars":0.0},"logprobs":[-23.383617401123047],"seconds":0.04518168200002037,"key":"10bf859b9f9979449a5a7cab-1"}');
INSERT INTO "model_calls" VALUES('873b29dacb455d043b7592b0','a277fcef73d548e8b62a7031-1','91c16e275dc4e2c157fa8213','4f4ad040247b3fb37d13b621',NULL,291,'{"usage":{"calls":1,"input_tokens":291,"cached_tokens":12,"dollars":0.0},"logprobs":[-22.88985252380371],"seconds":0.046013253999944936,"key":"a277fcef73d548e8b62a7031-1"}');
INSERT INTO "model_calls" VALUES('873b29dacb455d043b7592b0','0f40b43a0790e35b93c04979-1','7e40a21bd4ae90685cba38be','6946594ee9c3f59aae7e1783',NULL,338,'{"usage":{"calls":1,"input_tokens":338,"cached_tokens":153,"dollars":0.0},"logprobs":[-69.97904205322266,-61.31156921386719],"seconds":0.014780595999923207,"key":"0f40b43a0790e35b93c04979-1"}');
INSERT INTO "model_calls" VALUES('873b29dacb455d043b7592b0','a72006e875565a57844676eb-1','2f3dc2a3b61dfa6db6e85d82','4f4ad040247b3fb37d13b621',NULL,340,'{"usage":{"calls":1,"input_tokens":340,"cached_tokens":197,"dollars":0.0},"logprobs":[-22.802196502685547],"seconds":0.02676577099998667,"key":"a72006e875565a57844676eb-1"}');
INSERT INTO "model_calls" VALUES('873b29dacb455d043b7592b0','bbd3721c969d01ed8a417d9b-1','d833db6765b208a655a8cf1b','4f4ad040247b3fb37d13b621',NULL,338,'{"usage":{"calls":1,"input_tokens":338,"cached_tokens":197,"dollars":0.0},"logprobs":[-23.097774505615234],"seconds":0.02755545999991682,"key":"bbd3721c969d01ed8a417d9b-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('ef69f144646b2421031db298','{"role":"system","content":"","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('92fba32cd1ea3593319780da','{"role":"user","content":"Question: Reach flat 0.\n\nFloor 0.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('32f8f8a503fe15dbe2c8c314','{"purpose": "likelihood", "stop": [], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": ["down", "up"], "tools": []}');
INSERT INTO "pieces" VALUES('5e085ca4d1350a64ce22ec52','{"role":"assistant","content":"up","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('f75b8743e93396b124734e1f','{"role":"user","content":"Floor 1.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('f0a78a59a6892eb00171ea0d','{"role":"system","content":"You solve a task one step at a time.\n\nTo act, reply in this form and stop. You will get the result as an observation.\nAction: one command","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d5922a01a6b627cd0646ba54','{"role":"user","content":"Steps tried so far (* marks your path):\n﷐ start *\n\nQuestion: Reach flat 0.\n\nFloor 0.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('6946594ee9c3f59aae7e1783','{"purpose": "likelihood", "stop": [], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": ["Action: down", "Action: up"], "tools": []}');
INSERT INTO "pieces" VALUES('ba6001fbdb8f217e8c997415','{"role":"system","content":"You are shown a task and a step in it. Say whether the last step shown is right and brings the goal closer. Reply with one word: good or bad.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('902b809681ae5be87dd73271','{"role":"user","content":"Steps tried so far (* marks your path):\n﷐ start *\n\nQuestion: Reach flat 0.\n\nFloor 0.\nAction: down\nObservation: Floor -1.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('4f4ad040247b3fb37d13b621','{"purpose": "self-rating", "stop": [], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": ["good"], "tools": []}');
INSERT INTO "pieces" VALUES('6bc6e9dad023a0d30866a679','{"role":"user","content":"Steps tried so far (* marks your path):\n﷐ start *\n\nQuestion: Reach flat 0.\n\nFloor 0.\nAction: up\nObservation: Floor 1.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('458ac802ef4f9f78b6c2e74b','{"role":"assistant","content":"Action: up","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('c27c3d1dbd1b67819d1265c5','{"role":"user","content":"Steps tried so far (* marks your path):\n﷐ start *\n﷐ down\n﷐ up *\n\nObservation: Floor 1.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('b603c331e410ce38bfd08576','{"role":"user","content":"Steps tried so far (* marks your path):\n﷐ start *\n﷐ down\n﷐ up *\n\nQuestion: Reach flat 0.\n\nFloor 0.\nAction: up\nObservation: Floor 1.\nAction: down\nObservation: Floor 0.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('274db670cee56cd278987cfb','{"role":"user","content":"Steps tried so far (* marks your path):\n﷐ start *\n﷐ down\n﷐ up *\n\nQuestion: Reach flat 0.\n\nFloor 0.\nAction: up\nObservation: Floor 1.\nAction: up\nObservation: Floor 2.","calls":[],"call_id":null,"raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('1','Reach flat 0.',NULL,'{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('07d26007d71bff8b548cb99d','ac77d984aa43b36b118d66f4','f75b8743e93396b124734e1f');
INSERT INTO "threads" VALUES('2f3dc2a3b61dfa6db6e85d82','a072d745eb86f265e3f109b8','b603c331e410ce38bfd08576');
INSERT INTO "threads" VALUES('3d577db17945f434c898970d',NULL,'ef69f144646b2421031db298');
INSERT INTO "threads" VALUES('4cf74a5e014e152c5855136a','3d577db17945f434c898970d','92fba32cd1ea3593319780da');
INSERT INTO "threads" VALUES('7e40a21bd4ae90685cba38be','dbed89d1b4ccbdb4f98c5d14','c27c3d1dbd1b67819d1265c5');
INSERT INTO "threads" VALUES('91c16e275dc4e2c157fa8213','a072d745eb86f265e3f109b8','6bc6e9dad023a0d30866a679');
INSERT INTO "threads" VALUES('95abc4821747f4302803033e','ff2ea58bb17ff2a69dff49e0','92fba32cd1ea3593319780da');
INSERT INTO "threads" VALUES('a072d745eb86f265e3f109b8',NULL,'ba6001fbdb8f217e8c997415');
INSERT INTO "threads" VALUES('ac77d984aa43b36b118d66f4','4cf74a5e014e152c5855136a','5e085ca4d1350a64ce22ec52');
INSERT INTO "threads" VALUES('b9b5216bd3c56f8896a085fe','ff2ea58bb17ff2a69dff49e0','d5922a01a6b627cd0646ba54');
INSERT INTO "threads" VALUES('bddd6a278f2d3c1d7f8f29be','a072d745eb86f265e3f109b8','902b809681ae5be87dd73271');
INSERT INTO "threads" VALUES('d833db6765b208a655a8cf1b','a072d745eb86f265e3f109b8','274db670cee56cd278987cfb');
INSERT INTO "threads" VALUES('dbed89d1b4ccbdb4f98c5d14','95abc4821747f4302803033e','458ac802ef4f9f78b6c2e74b');
INSERT INTO "threads" VALUES('ff2ea58bb17ff2a69dff49e0',NULL,'f0a78a59a6892eb00171ea0d');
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
INSERT INTO "traces" VALUES('44293b86a8d1227070537c67','[{"kind":"task","text":"Reach flat 0.\n\nFloor 0.","admissible":["down","up"],"reward":0.0},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_1_0","observation":"Floor -1."}],"answer":"Floor -1.","ending":"answered","success":false,"admissible":["down","up"],"reward":-0.5,"value":-23.287845611572266,"id":1,"parent":0,"depth":1},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_1_0","observation":"Floor 1."}],"admissible":["down","up"],"reward":0.5,"value":-12.4132719039917,"kept":true,"id":2,"parent":0,"depth":1},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_2_0","observation":"Floor 0."}],"admissible":["down","up"],"reward":0.0,"value":-38.00025463104248,"id":3,"parent":2,"depth":2},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_2_0","observation":"Floor 2."}],"answer":"Floor 2.","ending":"answered","success":true,"admissible":["down","up"],"reward":1.0,"value":-25.35353946685791,"id":4,"parent":2,"depth":2}]',4,'[["step_added", 0, null], ["step_added", 1, null], ["step_added", 2, null], ["tool_call", 1, "call_1_0"], ["tool_call", 2, "call_1_0"], ["model_call", null, "9be86c0f3ab59f2d6dc38aea-1"], ["step_valued", 1, [-23.287845611572266, null, 0]], ["step_valued", 2, [-12.4132719039917, null, 0]], ["step_added", 3, null], ["step_added", 4, null], ["tool_call", 3, "call_2_0"], ["tool_call", 4, "call_2_0"], ["model_call", null, "c3a4f6132b7e45c9cf1a75a4-1"], ["step_valued", 3, [-38.00025463104248, null, 0]], ["step_valued", 4, [-25.35353946685791, null, 0]]]');
INSERT INTO "traces" VALUES('873b29dacb455d043b7592b0','[{"kind":"task","text":"Reach flat 0.\n\nFloor 0.","admissible":["down","up"],"reward":0.0},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_1_0","observation":"Floor -1."}],"answer":"Floor -1.","ending":"answered","success":false,"admissible":["down","up"],"reward":-0.5,"value":-46.68579292297363,"id":1,"parent":0,"depth":1,"model_calls":["10bf859b9f9979449a5a7cab-1"]},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_1_0","observation":"Floor 1."}],"admissible":["down","up"],"reward":0.5,"value":-40.46323871612549,"kept":true,"id":2,"parent":0,"depth":1,"model_calls":["a277fcef73d548e8b62a7031-1"]},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_2_0","observation":"Floor 0."}],"admissible":["down","up"],"reward":0.0,"value":-46.3906192779541,"id":3,"parent":2,"depth":2,"model_calls":["a72006e875565a57844676eb-1"]},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_2_0","observation":"Floor 2."}],"answer":"Floor 2.","ending":"answered","success":true,"admissible":["down","up"],"reward":1.0,"value":7.795328140258789,"id":4,"parent":2,"depth":2,"model_calls":["bbd3721c969d01ed8a417d9b-1"]}]',4,'[["step_added", 0, null], ["step_added", 1, null], ["step_added", 2, null], ["tool_call", 1, "call_1_0"], ["tool_call", 2, "call_1_0"], ["model_call", null, "710e8d7ee993ac7eddb4a50e-1"], ["model_call", null, "10bf859b9f9979449a5a7cab-1"], ["model_call", null, "a277fcef73d548e8b62a7031-1"], ["step_valued", 1, [-46.68579292297363, null, 0]], ["step_valued", 2, [-40.46323871612549, null, 0]], ["step_added", 3, null], ["step_added", 4, null], ["tool_call", 3, "call_2_0"], ["tool_call", 4, "call_2_0"], ["model_call", null, "0f40b43a0790e35b93c04979-1"], ["model_call", null, "a72006e875565a57844676eb-1"], ["model_call", null, "bbd3721c969d01ed8a417d9b-1"], ["step_valued", 3, [-46.3906192779541, null, 0]], ["step_valued", 4, [7.795328140258789, null, 0]]]');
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
INSERT INTO "variants" VALUES('adapter','act+bfs:width=1:depth=20:samples=4:temperature=0.8:generator=auto:evaluator=logprob:merge=true:pick=best',0,'[]','','act+bfs:width=1:evaluator=logprob','{"compact prompt": true, "environment": {"class": "Stairs (source e9080d2a)", "height": 2}, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "local:./tiny", "model options": {"adapter": "727dd88eb79440bb8d36b64b", "max_tokens": 1024, "precision": "float32"}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {}}','{"approve": "none", "the code behind the checks": "", "the code behind the environment": "Stairs 5b0c9927", "the code behind the tools": "", "the environment''s text for task 1": "\n", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to verify": ""}','adapter',1,NULL,1,1);
INSERT INTO "variants" VALUES('encoder','act+bfs:width=1:depth=20:samples=4:temperature=0.8:generator=auto:evaluator=likelihood:merge=true:pick=best+eot:encoder=encoder:graph=tree',0,'[]','182f9274925251aa0e59ef75','act+bfs:width=1+eot','{"environment": {"class": "Stairs (source e9080d2a)", "height": 2}, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "local:./tiny", "model options": {"max_tokens": 1024, "precision": "float32"}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {}}','{"approve": "none", "the code behind the checks": "", "the code behind the environment": "Stairs 5b0c9927", "the code behind the tools": "", "the environment''s text for task 1": "\n", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to verify": ""}','encoder',1,NULL,1,1);
COMMIT;
