-- Format 6 of a stored run. old_formats.py leads here from earlier ones.
-- Columns marked JSON hold the dataclass that they name. Messages are for people: code reads the codes beside them.

-- JSON values: "setup", "details", "conversation", "name", "repeats", "stopped", "latest" (the keys of the variants
-- last evaluated), "do nothing" (scores by task), "doubts" (by variant, why a gate may not trust it),
-- "encoder losses", "probe".
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT,
    files TEXT  -- JSON: for the question and each later turn, a list of File
);

-- Each image or PDF once, by its SHA-256. Elsewhere a File is only a reference. A record has them in files.sqlite.
CREATE TABLE files (digest TEXT PRIMARY KEY, data BLOB NOT NULL);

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
    user_usage TEXT,  -- JSON Usage, if a model played the user
    error_code TEXT,  -- diverged, scorer_failed, user_failed, or NULL for any other error
    shortfall TEXT,  -- JSON Shortfall: what the scorer found wrong
    out_of_turns INTEGER NOT NULL DEFAULT 0,
    checks TEXT  -- JSON: each check's value, by its name
);

CREATE TABLE traces (
    episode TEXT PRIMARY KEY,
    steps TEXT NOT NULL,  -- JSON list of Step
    last INTEGER NOT NULL,  -- the end of the chosen path
    events TEXT NOT NULL  -- JSON list of [kind, step id, detail], in order
);

-- For an episode with tools that write: the JSON PromptInputs, in `pieces`, that its prompts were first built from,
-- and the `wording` of those prompts.
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;

-- A message, or a request's other fields, stored once however often it is sent.
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);

-- A list of messages is its last message after a shorter list, so requests share their beginnings.
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;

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

CREATE TABLE tool_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- a digest of the call and of how often the episode has made it
    call TEXT NOT NULL,
    result TEXT,  -- NULL from just before a write runs until it returns
    failed INTEGER,  -- NULL beside a result for a write that timed out, and may yet have worked
    refused INTEGER,  -- by an approver, so it never ran
    files TEXT,  -- JSON list of File
    PRIMARY KEY (episode, key)
);

-- What a model said of an episode's planning. A reply about two episodes is kept once for each.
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
    failed INTEGER NOT NULL DEFAULT 0,  -- the judge did not reply, and `reply` says why
    PRIMARY KEY (judge, metric, episode, part, rival)
);
