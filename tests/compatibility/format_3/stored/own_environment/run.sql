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
INSERT INTO "episodes" VALUES('51c62bc1b6b1fa2b102ac1c8','act','say 0',0,'answered',1.0,'2',NULL,NULL,NULL,NULL,0,1,54,3,0,NULL,2.25660800003879558062e-03,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('5d6b1e281249e5b084ee92f4','act','say 1',0,'answered',0.0,'3',NULL,NULL,NULL,NULL,0,1,54,3,0,NULL,6.16349999972953810356e-04,0,0,'act','Rejected by the environment: You said 3.',NULL);
INSERT INTO "episodes" VALUES('4e8d37bdfff0ff1790c21f78','act','say 2',0,'answered',0.0,'4',NULL,NULL,NULL,NULL,0,1,54,3,0,NULL,1.68047800002568692434e-03,0,0,'act','Rejected by the environment: You said 4.',NULL);
INSERT INTO "episodes" VALUES('300e86f872a2d8deb4f30a3a','act','say 3',0,'error',0.0,'raise',NULL,'The environment failed: RuntimeError: The till is stuck.',NULL,NULL,0,1,54,3,0,NULL,9.03487999948993092402e-04,0,0,'act',NULL,NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": null, "environment": {"class": "Till (source b4e82666)", "euros": 2}, "examples": "b11e26dcc862ec9f35b8a338", "host model": "openai:host", "instructions": "", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "scorer": "environment", "seed": 0, "tool calls": "auto", "tools": {}}');
INSERT INTO "facts" VALUES('details','{"the list of arguments bound to the scorer environment": ""}');
INSERT INTO "facts" VALUES('conversation','{}');
INSERT INTO "facts" VALUES('repeats','1');
INSERT INTO "facts" VALUES('latest','["act"]');
INSERT INTO "facts" VALUES('stopped','null');
INSERT INTO "facts" VALUES('agent files','{"act": "# Pass model to Agent.from_file, since a file cannot hold that.\nversion: 1\nstrategy: act\nhost_model: openai:host\ncalculator: false\nenv: ../shop.py:Till\nenv_options:\n  euros: 2\nneeds:\n- model\n"}');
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
INSERT INTO "model_calls" VALUES('51c62bc1b6b1fa2b102ac1c8','f785405d60204b37f64dcee1-1','9ef9e83a151a6b6f78db5e40','1808d7b6f4c189dc224b76dd',NULL,57,'{"text":"Final Answer: 2","usage":{"calls":1,"input_tokens":54,"output_tokens":3},"seconds":0.00015469100003429048,"key":"f785405d60204b37f64dcee1-1"}');
INSERT INTO "model_calls" VALUES('5d6b1e281249e5b084ee92f4','874026157931800682abd42a-1','1df246d6ff42c9a7ac19c43b','1808d7b6f4c189dc224b76dd',NULL,57,'{"text":"Final Answer: 3","usage":{"calls":1,"input_tokens":54,"output_tokens":3},"seconds":0.00005701500003851834,"key":"874026157931800682abd42a-1"}');
INSERT INTO "model_calls" VALUES('4e8d37bdfff0ff1790c21f78','d13b0039ac5fe3adafdc26a6-1','0a2d07fcb0472febd94bdf49','1808d7b6f4c189dc224b76dd',NULL,57,'{"text":"Final Answer: 4","usage":{"calls":1,"input_tokens":54,"output_tokens":3},"seconds":0.0000465299999632407,"key":"d13b0039ac5fe3adafdc26a6-1"}');
INSERT INTO "model_calls" VALUES('300e86f872a2d8deb4f30a3a','04250a5234b7f49a4b0de760-1','dec28690485667635ae50240','1808d7b6f4c189dc224b76dd',NULL,57,'{"text":"Final Answer: raise","usage":{"calls":1,"input_tokens":54,"output_tokens":3},"seconds":0.00008220299991990032,"key":"04250a5234b7f49a4b0de760-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('2cd9a9cfbc69f4a9ea33cd28','{"role":"system","content":"You solve a task one step at a time.\n\nTo act, reply in this form and stop. You will get the result as an observation.\nAction: one command\n\nWhen you know the answer, reply in this form:\nFinal Answer: the answer\n\nSay what is in the till.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('b4db355ceac33e414318c382','{"role":"user","content":"Question: say 0\n\nThe till is shut.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('8bccbc4b092090efa3ceb641','{"role":"user","content":"Question: say 1\n\nThe till is shut.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('dad09370aee3e7cd640d00b5','{"role":"user","content":"Question: say 2\n\nThe till is shut.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a6a95af0f0f073539a23cced','{"role":"user","content":"Question: say 3\n\nThe till is shut.","calls":[],"call_id":null,"raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('say 0','say 0',NULL,'{}','[]',NULL);
INSERT INTO "tasks" VALUES('say 1','say 1',NULL,'{}','[]',NULL);
INSERT INTO "tasks" VALUES('say 2','say 2',NULL,'{}','[]',NULL);
INSERT INTO "tasks" VALUES('say 3','say 3',NULL,'{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('0a2d07fcb0472febd94bdf49','deb99098695607fa7c312374','dad09370aee3e7cd640d00b5');
INSERT INTO "threads" VALUES('1df246d6ff42c9a7ac19c43b','deb99098695607fa7c312374','8bccbc4b092090efa3ceb641');
INSERT INTO "threads" VALUES('9ef9e83a151a6b6f78db5e40','deb99098695607fa7c312374','b4db355ceac33e414318c382');
INSERT INTO "threads" VALUES('deb99098695607fa7c312374',NULL,'2cd9a9cfbc69f4a9ea33cd28');
INSERT INTO "threads" VALUES('dec28690485667635ae50240','deb99098695607fa7c312374','a6a95af0f0f073539a23cced');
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
INSERT INTO "traces" VALUES('51c62bc1b6b1fa2b102ac1c8','[{"kind":"task","text":"say 0\n\nThe till is shut."},{"kind":"answer","answer":"2","ending":"answered","success":true,"feedback":"You said 2.","id":1,"parent":0,"depth":1,"model_calls":["f785405d60204b37f64dcee1-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "f785405d60204b37f64dcee1-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('5d6b1e281249e5b084ee92f4','[{"kind":"task","text":"say 1\n\nThe till is shut."},{"kind":"answer","answer":"3","ending":"answered","success":false,"feedback":"You said 3.","id":1,"parent":0,"depth":1,"model_calls":["874026157931800682abd42a-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "874026157931800682abd42a-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('4e8d37bdfff0ff1790c21f78','[{"kind":"task","text":"say 2\n\nThe till is shut."},{"kind":"answer","answer":"4","ending":"answered","success":false,"feedback":"You said 4.","id":1,"parent":0,"depth":1,"model_calls":["d13b0039ac5fe3adafdc26a6-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "d13b0039ac5fe3adafdc26a6-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('300e86f872a2d8deb4f30a3a','[{"kind":"task","text":"say 3\n\nThe till is shut."},{"kind":"answer","answer":"raise","id":1,"parent":0,"depth":1,"model_calls":["04250a5234b7f49a4b0de760-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "04250a5234b7f49a4b0de760-1"], ["step_added", 1, null]]');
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
INSERT INTO "variants" VALUES('act','act',0,'[]','','act','{"environment": {"class": "Till (source b4e82666)", "euros": 2}, "examples": "b11e26dcc862ec9f35b8a338", "host model": "openai:host", "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {}}','{"approve": "none", "the address of the host model": "127.0.0.1:33881/v1", "the code behind the checks": "", "the code behind the environment": "Till d82ae809", "the code behind the tools": "", "the environment''s text for task say 0": "Say what is in the till.\n", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to verify": ""}',NULL,1,NULL,0,4);
COMMIT;
