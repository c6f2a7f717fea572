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
INSERT INTO "episodes" VALUES('ad9c35f53931271dd6292da5','act','1',0,'error',0.0,'7',NULL,'The scorer must return a bool or a number from 0 to 1, or a Score of one, not ''seven''.',NULL,NULL,0,1,24,3,0,NULL,9.93242000049576745368e-04,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('4a10e73bbc1a462247f99507','act','2',0,'error',0.0,'7',NULL,'The scorer failed: KeyError: ''Raise.''',NULL,NULL,0,1,24,3,0,NULL,1.30359500008125905878e-03,0,0,'act',NULL,NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": null, "environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "scorer": "score (source 2e50580b)", "seed": 0, "tool calls": "auto", "tools": {}}');
INSERT INTO "facts" VALUES('details','{"the list of arguments bound to the scorer score (source 2e50580b)": ""}');
INSERT INTO "facts" VALUES('conversation','{}');
INSERT INTO "facts" VALUES('repeats','1');
INSERT INTO "facts" VALUES('latest','["act"]');
INSERT INTO "facts" VALUES('stopped','null');
INSERT INTO "facts" VALUES('agent files','{"act": "# Pass model to Agent.from_file, since a file cannot hold that.\nversion: 1\nstrategy: act\ncalculator: false\nneeds:\n- model\n"}');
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
INSERT INTO "model_calls" VALUES('ad9c35f53931271dd6292da5','6739e904193d745636db6b08-1','9fbd3396cd7406246bd865f6','1808d7b6f4c189dc224b76dd',NULL,27,'{"text":"Final Answer: 7","usage":{"calls":1,"input_tokens":24,"output_tokens":3},"seconds":0.00008033000005980284,"key":"6739e904193d745636db6b08-1"}');
INSERT INTO "model_calls" VALUES('4a10e73bbc1a462247f99507','3a551d420a3a27799122f46a-1','54e4afa14177bd3ac6ed43f6','1808d7b6f4c189dc224b76dd',NULL,27,'{"text":"Final Answer: 7","usage":{"calls":1,"input_tokens":24,"output_tokens":3},"seconds":0.00006821199997375516,"key":"3a551d420a3a27799122f46a-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('0e9555083d53a1cfcd56ab59','{"role":"system","content":"You solve a task one step at a time.\n\nWhen you know the answer, reply in this form:\nFinal Answer: the answer","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a279c5fbf7b8bb604a204ef2','{"role":"user","content":"Question: Nonsense.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('5643b82138240f1c5bc8742e','{"role":"user","content":"Question: Raise.","calls":[],"call_id":null,"raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('1','Nonsense.','7','{}','[]',NULL);
INSERT INTO "tasks" VALUES('2','Raise.','7','{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('54e4afa14177bd3ac6ed43f6','e5ecb3292cceffd13b46382a','5643b82138240f1c5bc8742e');
INSERT INTO "threads" VALUES('9fbd3396cd7406246bd865f6','e5ecb3292cceffd13b46382a','a279c5fbf7b8bb604a204ef2');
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
INSERT INTO "traces" VALUES('ad9c35f53931271dd6292da5','[{"kind":"task","text":"Nonsense."},{"kind":"answer","answer":"7","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["6739e904193d745636db6b08-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "6739e904193d745636db6b08-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('4a10e73bbc1a462247f99507','[{"kind":"task","text":"Raise."},{"kind":"answer","answer":"7","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["3a551d420a3a27799122f46a-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "3a551d420a3a27799122f46a-1"], ["step_added", 1, null]]');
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
INSERT INTO "variants" VALUES('act','act',0,'[]','','act','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {}}','{"approve": "none", "the code behind the checks": "", "the code behind the environment": "", "the code behind the tools": "", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to verify": ""}',NULL,1,NULL,0,2);
COMMIT;
