PRAGMA application_id = 1179866192;
PRAGMA user_version = 2;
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
    refused INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "episodes" VALUES('a53f27ab03b8c653017f1ce5','act+bfs:width=3:depth=20:samples=4:temperature=0.8:generator=auto:evaluator=reward:merge=false:pick=best','2',0,'answered',1.0,'Floor 3.',NULL,NULL,NULL,NULL,0,0,0,0,0,0.0,1.76530533999994077021e-01,0,0);
INSERT INTO "episodes" VALUES('a17dbd14a6fcffb648ff627e','act+bfs:width=3:depth=20:samples=4:temperature=0.8:generator=auto:evaluator=reward:merge=false:pick=best','3',0,'answered',1.0,'Floor 3.',NULL,NULL,NULL,NULL,0,0,0,0,0,0.0,2.16413719000001947279e-01,0,0);
INSERT INTO "episodes" VALUES('2d2e047c945f5dcc02b566c8','act+bfs:width=3:depth=20:samples=4:temperature=0.8:generator=auto:evaluator=reward:merge=false:pick=best','4',0,'answered',1.0,'Floor 3.',NULL,NULL,NULL,NULL,0,0,0,0,0,0.0,2.17814802999782841652e-01,0,0);
INSERT INTO "episodes" VALUES('8217ad349f211956810cd8b3','act+bfs:width=3:depth=20:samples=4:temperature=0.8:generator=auto:evaluator=reward:merge=false:pick=best','1',0,'answered',1.0,'Floor 3.',NULL,NULL,NULL,NULL,0,0,0,0,0,0.0,1.94279443999903378426e-01,0,0);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": null, "environment": {"class": "Stairs (source 1e541877)", "height": 3}, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "openai:mock", "model options": {"api": "auto", "effort": null, "max_tokens": null}, "output type": null, "scorer": "environment", "seed": 0, "tool calls": "auto", "tools": {}}');
INSERT INTO "facts" VALUES('details','{"approve": "none", "the address of the model": "127.0.0.1:42501/v1", "the environment''s text for task 1": "\n", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to the scorer environment": "", "the list of arguments bound to verify": ""}');
INSERT INTO "facts" VALUES('repeats','1');
INSERT INTO "facts" VALUES('stopped','null');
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
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE strategies (
    name TEXT PRIMARY KEY,  -- the resolved string
    oracle INTEGER NOT NULL,
    privileges TEXT NOT NULL,  -- JSON list: what else it was told that a shipped agent would not know
    code TEXT NOT NULL,  -- a digest of the user's functions that it holds
    written TEXT  -- as the user wrote it
);
INSERT INTO "strategies" VALUES('act+bfs:width=3:depth=20:samples=4:temperature=0.8:generator=auto:evaluator=reward:merge=false:pick=best',0,'[]','','act+bfs:evaluator=reward:merge=false');
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('1','Reach flat 0.',NULL,'{}','[]',NULL);
INSERT INTO "tasks" VALUES('2','Reach flat 1.',NULL,'{}','[]',NULL);
INSERT INTO "tasks" VALUES('3','Reach flat 2.',NULL,'{}','[]',NULL);
INSERT INTO "tasks" VALUES('4','Reach flat 3.',NULL,'{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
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
INSERT INTO "traces" VALUES('a53f27ab03b8c653017f1ce5','[{"kind":"task","text":"Reach flat 1.\n\nFloor 0.","admissible":["down","up"],"reward":0.0},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_1_0","observation":"Floor -1."}],"answer":"Floor -1.","ending":"answered","success":false,"admissible":["down","up"],"reward":-0.3333333333333333,"value":-0.3333333333333333,"id":1,"parent":0,"depth":1},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_1_0","observation":"Floor 1."}],"admissible":["down","up"],"reward":0.3333333333333333,"value":0.3333333333333333,"kept":true,"id":2,"parent":0,"depth":1},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_2_0","observation":"Floor 0."}],"admissible":["down","up"],"reward":0.0,"value":0.0,"kept":true,"id":3,"parent":2,"depth":2},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_2_0","observation":"Floor 2."}],"admissible":["down","up"],"reward":0.6666666666666666,"value":0.6666666666666666,"kept":true,"id":4,"parent":2,"depth":2},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_3_0","observation":"Floor 1."}],"admissible":["down","up"],"reward":0.3333333333333333,"value":0.3333333333333333,"id":5,"parent":4,"depth":3},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_3_0","observation":"Floor 3."}],"answer":"Floor 3.","ending":"answered","success":true,"admissible":["down","up"],"reward":1.0,"value":1.0,"id":6,"parent":4,"depth":3},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_3_0","observation":"Floor -1."}],"answer":"Floor -1.","ending":"answered","success":false,"admissible":["down","up"],"reward":-0.3333333333333333,"value":-0.3333333333333333,"id":7,"parent":3,"depth":3},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_3_0","observation":"Floor 1."}],"admissible":["down","up"],"reward":0.3333333333333333,"value":0.3333333333333333,"id":8,"parent":3,"depth":3}]',6,'[["step_added", 0, null], ["step_added", 1, null], ["step_added", 2, null], ["tool_call", 1, "call_1_0"], ["tool_call", 2, "call_1_0"], ["step_valued", 1, [-0.3333333333333333, null, 0]], ["step_valued", 2, [0.3333333333333333, null, 0]], ["step_added", 3, null], ["step_added", 4, null], ["tool_call", 3, "call_2_0"], ["tool_call", 4, "call_2_0"], ["step_valued", 3, [0.0, null, 0]], ["step_valued", 4, [0.6666666666666666, null, 0]], ["step_added", 5, null], ["step_added", 6, null], ["step_added", 7, null], ["step_added", 8, null], ["tool_call", 5, "call_3_0"], ["tool_call", 6, "call_3_0"], ["tool_call", 7, "call_3_0"], ["tool_call", 8, "call_3_0"], ["step_valued", 5, [0.3333333333333333, null, 0]], ["step_valued", 6, [1.0, null, 0]], ["step_valued", 7, [-0.3333333333333333, null, 0]], ["step_valued", 8, [0.3333333333333333, null, 0]]]');
INSERT INTO "traces" VALUES('a17dbd14a6fcffb648ff627e','[{"kind":"task","text":"Reach flat 2.\n\nFloor 0.","admissible":["down","up"],"reward":0.0},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_1_0","observation":"Floor -1."}],"answer":"Floor -1.","ending":"answered","success":false,"admissible":["down","up"],"reward":-0.3333333333333333,"value":-0.3333333333333333,"id":1,"parent":0,"depth":1},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_1_0","observation":"Floor 1."}],"admissible":["down","up"],"reward":0.3333333333333333,"value":0.3333333333333333,"kept":true,"id":2,"parent":0,"depth":1},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_2_0","observation":"Floor 0."}],"admissible":["down","up"],"reward":0.0,"value":0.0,"kept":true,"id":3,"parent":2,"depth":2},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_2_0","observation":"Floor 2."}],"admissible":["down","up"],"reward":0.6666666666666666,"value":0.6666666666666666,"kept":true,"id":4,"parent":2,"depth":2},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_3_0","observation":"Floor 1."}],"admissible":["down","up"],"reward":0.3333333333333333,"value":0.3333333333333333,"id":5,"parent":4,"depth":3},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_3_0","observation":"Floor 3."}],"answer":"Floor 3.","ending":"answered","success":true,"admissible":["down","up"],"reward":1.0,"value":1.0,"id":6,"parent":4,"depth":3},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_3_0","observation":"Floor -1."}],"answer":"Floor -1.","ending":"answered","success":false,"admissible":["down","up"],"reward":-0.3333333333333333,"value":-0.3333333333333333,"id":7,"parent":3,"depth":3},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_3_0","observation":"Floor 1."}],"admissible":["down","up"],"reward":0.3333333333333333,"value":0.3333333333333333,"id":8,"parent":3,"depth":3}]',6,'[["step_added", 0, null], ["step_added", 1, null], ["step_added", 2, null], ["tool_call", 1, "call_1_0"], ["tool_call", 2, "call_1_0"], ["step_valued", 1, [-0.3333333333333333, null, 0]], ["step_valued", 2, [0.3333333333333333, null, 0]], ["step_added", 3, null], ["step_added", 4, null], ["tool_call", 3, "call_2_0"], ["tool_call", 4, "call_2_0"], ["step_valued", 3, [0.0, null, 0]], ["step_valued", 4, [0.6666666666666666, null, 0]], ["step_added", 5, null], ["step_added", 6, null], ["step_added", 7, null], ["step_added", 8, null], ["tool_call", 5, "call_3_0"], ["tool_call", 6, "call_3_0"], ["tool_call", 7, "call_3_0"], ["tool_call", 8, "call_3_0"], ["step_valued", 5, [0.3333333333333333, null, 0]], ["step_valued", 6, [1.0, null, 0]], ["step_valued", 7, [-0.3333333333333333, null, 0]], ["step_valued", 8, [0.3333333333333333, null, 0]]]');
INSERT INTO "traces" VALUES('2d2e047c945f5dcc02b566c8','[{"kind":"task","text":"Reach flat 3.\n\nFloor 0.","admissible":["down","up"],"reward":0.0},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_1_0","observation":"Floor -1."}],"answer":"Floor -1.","ending":"answered","success":false,"admissible":["down","up"],"reward":-0.3333333333333333,"value":-0.3333333333333333,"id":1,"parent":0,"depth":1},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_1_0","observation":"Floor 1."}],"admissible":["down","up"],"reward":0.3333333333333333,"value":0.3333333333333333,"kept":true,"id":2,"parent":0,"depth":1},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_2_0","observation":"Floor 0."}],"admissible":["down","up"],"reward":0.0,"value":0.0,"kept":true,"id":3,"parent":2,"depth":2},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_2_0","observation":"Floor 2."}],"admissible":["down","up"],"reward":0.6666666666666666,"value":0.6666666666666666,"kept":true,"id":4,"parent":2,"depth":2},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_3_0","observation":"Floor 1."}],"admissible":["down","up"],"reward":0.3333333333333333,"value":0.3333333333333333,"id":5,"parent":4,"depth":3},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_3_0","observation":"Floor 3."}],"answer":"Floor 3.","ending":"answered","success":true,"admissible":["down","up"],"reward":1.0,"value":1.0,"id":6,"parent":4,"depth":3},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_3_0","observation":"Floor -1."}],"answer":"Floor -1.","ending":"answered","success":false,"admissible":["down","up"],"reward":-0.3333333333333333,"value":-0.3333333333333333,"id":7,"parent":3,"depth":3},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_3_0","observation":"Floor 1."}],"admissible":["down","up"],"reward":0.3333333333333333,"value":0.3333333333333333,"id":8,"parent":3,"depth":3}]',6,'[["step_added", 0, null], ["step_added", 1, null], ["step_added", 2, null], ["tool_call", 1, "call_1_0"], ["tool_call", 2, "call_1_0"], ["step_valued", 1, [-0.3333333333333333, null, 0]], ["step_valued", 2, [0.3333333333333333, null, 0]], ["step_added", 3, null], ["step_added", 4, null], ["tool_call", 3, "call_2_0"], ["tool_call", 4, "call_2_0"], ["step_valued", 3, [0.0, null, 0]], ["step_valued", 4, [0.6666666666666666, null, 0]], ["step_added", 5, null], ["step_added", 6, null], ["step_added", 7, null], ["step_added", 8, null], ["tool_call", 5, "call_3_0"], ["tool_call", 6, "call_3_0"], ["tool_call", 7, "call_3_0"], ["tool_call", 8, "call_3_0"], ["step_valued", 5, [0.3333333333333333, null, 0]], ["step_valued", 6, [1.0, null, 0]], ["step_valued", 7, [-0.3333333333333333, null, 0]], ["step_valued", 8, [0.3333333333333333, null, 0]]]');
INSERT INTO "traces" VALUES('8217ad349f211956810cd8b3','[{"kind":"task","text":"Reach flat 0.\n\nFloor 0.","admissible":["down","up"],"reward":0.0},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_1_0","observation":"Floor -1."}],"answer":"Floor -1.","ending":"answered","success":false,"admissible":["down","up"],"reward":-0.3333333333333333,"value":-0.3333333333333333,"id":1,"parent":0,"depth":1},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_1_0","observation":"Floor 1."}],"admissible":["down","up"],"reward":0.3333333333333333,"value":0.3333333333333333,"kept":true,"id":2,"parent":0,"depth":1},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_2_0","observation":"Floor 0."}],"admissible":["down","up"],"reward":0.0,"value":0.0,"kept":true,"id":3,"parent":2,"depth":2},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_2_0","observation":"Floor 2."}],"admissible":["down","up"],"reward":0.6666666666666666,"value":0.6666666666666666,"kept":true,"id":4,"parent":2,"depth":2},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_3_0","observation":"Floor 1."}],"admissible":["down","up"],"reward":0.3333333333333333,"value":0.3333333333333333,"id":5,"parent":4,"depth":3},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_3_0","observation":"Floor 3."}],"answer":"Floor 3.","ending":"answered","success":true,"admissible":["down","up"],"reward":1.0,"value":1.0,"id":6,"parent":4,"depth":3},{"kind":"step","calls":[{"tool":"act","args":{"command":"down"},"id":"call_3_0","observation":"Floor -1."}],"answer":"Floor -1.","ending":"answered","success":false,"admissible":["down","up"],"reward":-0.3333333333333333,"value":-0.3333333333333333,"id":7,"parent":3,"depth":3},{"kind":"step","calls":[{"tool":"act","args":{"command":"up"},"id":"call_3_0","observation":"Floor 1."}],"admissible":["down","up"],"reward":0.3333333333333333,"value":0.3333333333333333,"id":8,"parent":3,"depth":3}]',6,'[["step_added", 0, null], ["step_added", 1, null], ["step_added", 2, null], ["tool_call", 1, "call_1_0"], ["tool_call", 2, "call_1_0"], ["step_valued", 1, [-0.3333333333333333, null, 0]], ["step_valued", 2, [0.3333333333333333, null, 0]], ["step_added", 3, null], ["step_added", 4, null], ["tool_call", 3, "call_2_0"], ["tool_call", 4, "call_2_0"], ["step_valued", 3, [0.0, null, 0]], ["step_valued", 4, [0.6666666666666666, null, 0]], ["step_added", 5, null], ["step_added", 6, null], ["step_added", 7, null], ["step_added", 8, null], ["tool_call", 5, "call_3_0"], ["tool_call", 6, "call_3_0"], ["tool_call", 7, "call_3_0"], ["tool_call", 8, "call_3_0"], ["step_valued", 5, [0.3333333333333333, null, 0]], ["step_valued", 6, [1.0, null, 0]], ["step_valued", 7, [-0.3333333333333333, null, 0]], ["step_valued", 8, [0.3333333333333333, null, 0]]]');
COMMIT;
