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
INSERT INTO "episodes" VALUES('dbe8993bdacfb9fff333999a','act+gold:width=3','2',0,'answered',1.0,'6','6',NULL,NULL,NULL,0,0,0,0,0,0.0,1.76253899999778695928e-02);
INSERT INTO "episodes" VALUES('f67345a13247c788614a8a87','act+gold:width=3','4',0,'answered',1.0,'10','10',NULL,NULL,NULL,0,0,0,0,0,0.0,2.60386200000084500061e-03);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": {"name": "gsm8k", "split": "train"}, "environment": {"class": "Reasoning", "samples": 8}, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": 20, "max_tokens": null, "tool_timeout": 60.0}, "model": "openai:mock", "model options": {"api": "auto", "effort": null, "max_tokens": null}, "output type": null, "scorer": "number", "seed": 0, "tool calls": "auto", "tools": {}}');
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
INSERT INTO "model_calls" VALUES('dbe8993bdacfb9fff333999a','bb0d6b67ae03e4ed751096a9-1','13882553d4afc8a49f3df59c','4120f43b6590268e4b5b292d',NULL,0,'{"usage":{},"key":"bb0d6b67ae03e4ed751096a9-1"}');
INSERT INTO "model_calls" VALUES('dbe8993bdacfb9fff333999a','28722e07f56d4c69246867bd-1','0ae8a01c82e44bd389393cbf','4120f43b6590268e4b5b292d',NULL,0,'{"usage":{},"key":"28722e07f56d4c69246867bd-1"}');
INSERT INTO "model_calls" VALUES('f67345a13247c788614a8a87','302af44bee9519e65f011713-1','e703711636cdaec54586be6d','4120f43b6590268e4b5b292d',NULL,0,'{"usage":{},"key":"302af44bee9519e65f011713-1"}');
INSERT INTO "model_calls" VALUES('f67345a13247c788614a8a87','5a274c6325368ae032646591-1','f3682b79903f344b5b0b8146','4120f43b6590268e4b5b292d',NULL,0,'{"usage":{},"key":"5a274c6325368ae032646591-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('f9448eaf70a0ff2f75ab89fb','{"role":"system","content":"You solve a task one step at a time.\n\nTo act, reply in this form and stop. You will get the result as an observation.\nAction: one command\n\nBreak the problem into small questions. Each action is one such question, and the observation answers it. When enough is known, ask the problem''s own question, beginning with \"Now we can answer the question:\".","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('195b384a65ca28b4f45e964f','{"role":"user","content":"Question: A baker makes 6 trays of 14 rolls and sells 59 rolls. How many rolls are left?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('3e0eee6ba4039b7fccb0a8a9','{"role":"assistant","content":"Action: How many rolls does the baker make?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e363ae177d4086c034dcf49e','{"role":"user","content":"Observation: There are 6 trays of 14 rolls, so 6 * 14 = 84 rolls. The answer is 84.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1766e2348d23b6333e68eccb','{"role":"assistant","content":"Action: Now we can answer the question: How many rolls are left?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('927296c856f7d47af8e31259','{"role":"user","content":"Observation: Of 84 rolls 59 are sold, so 84 - 59 = 25 are left. The answer is 25.\n\nQuestion: A bus ticket costs $3 and a train ticket costs four times as much. What do 5 bus tickets and 2 train tickets cost together?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('df60fbb47fbb2e3e0d5fdaec','{"role":"assistant","content":"Action: How much does one train ticket cost?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('c8da84d9e7b17462a630678a','{"role":"user","content":"Observation: It costs four times $3, so 4 * 3 = 12 dollars. The answer is 12.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('b39a8319e3719f929a7d41bf','{"role":"assistant","content":"Action: How much do 2 train tickets cost?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('02697a87fac9bc2fdbb108a3','{"role":"user","content":"Observation: Each costs 12 dollars, so 2 * 12 = 24 dollars. The answer is 24.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('68b7548d5da6d390bff115d9','{"role":"assistant","content":"Action: Now we can answer the question: What do 5 bus tickets and 2 train tickets cost together?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('8002022c8ccf0e40dbd91a14','{"role":"user","content":"Observation: The bus tickets cost 5 * 3 = 15 dollars, so the total is 15 + 24 = 39 dollars. The answer is 39.\n\nQuestion: A tank holds 240 litres. A quarter of the water leaks out, and the rest is poured into 9-litre cans. How many cans are filled?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e99c80236d7983f79552ecc9','{"role":"assistant","content":"Action: How many litres leak out?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a3446b98779040f7889fa1d2','{"role":"user","content":"Observation: A quarter of 240 is 240 / 4 = 60 litres. The answer is 60.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('7a8f7d012a112dba7ce2d545','{"role":"assistant","content":"Action: How many litres remain in the tank?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('ae046e6d8d47faefe5c978a9','{"role":"user","content":"Observation: 60 of 240 litres leak out, so 240 - 60 = 180 litres remain. The answer is 180.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('5aee373a8caa6abaf86d0a8c','{"role":"assistant","content":"Action: Now we can answer the question: How many cans are filled?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1e7cf8c842a0fa8bc57276ff','{"role":"user","content":"Observation: 180 litres in 9-litre cans fill 180 / 9 = 20 cans. The answer is 20.\n\nQuestion: A library had 130 visitors on Monday and 45 more than that on Tuesday. How many visitors came on the two days?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('750e3f79c36ac56b4aca0c19','{"role":"assistant","content":"Action: How many visitors came on Tuesday?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('71f0526f50f5aa1f5acb87a7','{"role":"user","content":"Observation: Tuesday had 45 more than 130, so 130 + 45 = 175 visitors. The answer is 175.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('ea8eb502d63f57b3b4c4d9f9','{"role":"assistant","content":"Action: Now we can answer the question: How many visitors came on the two days?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('5af44ed0afe830626ae779bb','{"role":"user","content":"Observation: The two days had 130 + 175 = 305 visitors. The answer is 305.\n\nQuestion: A box holds 3 pens. How many are in two?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('4120f43b6590268e4b5b292d','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": "start:  (\"Action: \" (COMMAND))\nprediction: \"If \" PHRASE \", then \" PHRASE \".\"\nanswer: ANSWER\n\nTHOUGHT: /[^\\s][^\\n]{0,399}/\nCOMMAND: /[^\\s][^\\n]{0,299}/\nANSWER: /[^\\s](.|\\n){0,1999}/\nPHRASE: /[^\\s.,][^\\n.,]{0,79}/\n", "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('160b067b6a2415ad518bab5b','{"role":"assistant","content":"Action: What is 3 * 2?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e983c7afc024c3c318f3647b','{"role":"user","content":"Observation: 3 * 2 = 6. The answer is 6.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d20c2a134c5072217f1479d0','{"role":"user","content":"Observation: The two days had 130 + 175 = 305 visitors. The answer is 305.\n\nQuestion: A box holds 5 pens. How many are in two?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('9f41d60a5d2f71e8f36fd29a','{"role":"assistant","content":"Action: What is 5 * 2?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('7aa5e76d7eb2ac2e19a3c16f','{"role":"user","content":"Observation: 5 * 2 = 10. The answer is 10.","calls":[],"call_id":null,"raw":null}');
CREATE TABLE strategies (
    name TEXT PRIMARY KEY,  -- the resolved string
    oracle INTEGER NOT NULL,
    privileges TEXT NOT NULL,  -- JSON list: what else it was told that a shipped agent would not know
    code TEXT NOT NULL  -- a digest of the user's functions that it holds
);
INSERT INTO "strategies" VALUES('act+gold:width=3',1,'[]','2b4e69940e66f8a50e658553');
CREATE TABLE tasks (id TEXT PRIMARY KEY, question TEXT NOT NULL, answer TEXT, data TEXT NOT NULL);
INSERT INTO "tasks" VALUES('2','A box holds 3 pens. How many are in two?','6','{}');
INSERT INTO "tasks" VALUES('4','A box holds 5 pens. How many are in two?','10','{}');
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('067c7e6f1ef4dc0dd1149031','c6d789abcdc5e01dc062ca8e','a3446b98779040f7889fa1d2');
INSERT INTO "threads" VALUES('0ae8a01c82e44bd389393cbf','b7745cfc5eab924e5cd552f3','e983c7afc024c3c318f3647b');
INSERT INTO "threads" VALUES('0e70ab18410dcd38e46952aa',NULL,'f9448eaf70a0ff2f75ab89fb');
INSERT INTO "threads" VALUES('13882553d4afc8a49f3df59c','de1e0480baf9ee2678e1a65e','5af44ed0afe830626ae779bb');
INSERT INTO "threads" VALUES('24dc556762ada84f6488ccb5','c9ab766be762eca057626e22','5aee373a8caa6abaf86d0a8c');
INSERT INTO "threads" VALUES('26e1d09955fb5f505e9783c2','8fbb49a1fb074683eef17571','3e0eee6ba4039b7fccb0a8a9');
INSERT INTO "threads" VALUES('3631a257fb455e35c86bd9c4','d7982b4341706e322325d31e','c8da84d9e7b17462a630678a');
INSERT INTO "threads" VALUES('3ad802f17c954e9e2534aee5','24dc556762ada84f6488ccb5','1e7cf8c842a0fa8bc57276ff');
INSERT INTO "threads" VALUES('3dc44fae38851b80813728c2','e703711636cdaec54586be6d','9f41d60a5d2f71e8f36fd29a');
INSERT INTO "threads" VALUES('4428035adb758efdc9d16490','87a2a3a47973c08a9ccb9390','02697a87fac9bc2fdbb108a3');
INSERT INTO "threads" VALUES('4d0a659f064ec5107d5aaa7e','cb1c6057a92ba587c1514512','1766e2348d23b6333e68eccb');
INSERT INTO "threads" VALUES('51ea03375295d2396f4a2a26','067c7e6f1ef4dc0dd1149031','7a8f7d012a112dba7ce2d545');
INSERT INTO "threads" VALUES('7128061e8f560e99040d664d','3ad802f17c954e9e2534aee5','750e3f79c36ac56b4aca0c19');
INSERT INTO "threads" VALUES('82627f3b484e91d6913de717','d5b14ccb3b552b78f0f328fa','8002022c8ccf0e40dbd91a14');
INSERT INTO "threads" VALUES('87a2a3a47973c08a9ccb9390','3631a257fb455e35c86bd9c4','b39a8319e3719f929a7d41bf');
INSERT INTO "threads" VALUES('8fbb49a1fb074683eef17571','0e70ab18410dcd38e46952aa','195b384a65ca28b4f45e964f');
INSERT INTO "threads" VALUES('99d38eb9dcbb829cca75c57a','7128061e8f560e99040d664d','71f0526f50f5aa1f5acb87a7');
INSERT INTO "threads" VALUES('b7745cfc5eab924e5cd552f3','13882553d4afc8a49f3df59c','160b067b6a2415ad518bab5b');
INSERT INTO "threads" VALUES('c6d789abcdc5e01dc062ca8e','82627f3b484e91d6913de717','e99c80236d7983f79552ecc9');
INSERT INTO "threads" VALUES('c9ab766be762eca057626e22','51ea03375295d2396f4a2a26','ae046e6d8d47faefe5c978a9');
INSERT INTO "threads" VALUES('cb1c6057a92ba587c1514512','26e1d09955fb5f505e9783c2','e363ae177d4086c034dcf49e');
INSERT INTO "threads" VALUES('d5b14ccb3b552b78f0f328fa','4428035adb758efdc9d16490','68b7548d5da6d390bff115d9');
INSERT INTO "threads" VALUES('d7982b4341706e322325d31e','fba50a410d7b75b604f6165a','df60fbb47fbb2e3e0d5fdaec');
INSERT INTO "threads" VALUES('de1e0480baf9ee2678e1a65e','99d38eb9dcbb829cca75c57a','ea8eb502d63f57b3b4c4d9f9');
INSERT INTO "threads" VALUES('e703711636cdaec54586be6d','de1e0480baf9ee2678e1a65e','d20c2a134c5072217f1479d0');
INSERT INTO "threads" VALUES('f3682b79903f344b5b0b8146','3dc44fae38851b80813728c2','7aa5e76d7eb2ac2e19a3c16f');
INSERT INTO "threads" VALUES('fba50a410d7b75b604f6165a','4d0a659f064ec5107d5aaa7e','927296c856f7d47af8e31259');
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
INSERT INTO "traces" VALUES('dbe8993bdacfb9fff333999a','[{"kind":"task","text":"A box holds 3 pens. How many are in two?"},{"kind":"step","calls":[{"tool":"act","args":{"command":"What is 3 - 2?"},"id":"call_1_0","observation":"3 - 2 = 1. The answer is 1."}],"value":0.0,"kept":true,"id":1,"parent":0,"depth":1},{"kind":"step","calls":[{"tool":"act","args":{"command":"What is 3 + 2?"},"id":"call_1_0","observation":"3 + 2 = 5. The answer is 5."}],"value":0.0,"kept":true,"id":2,"parent":0,"depth":1},{"kind":"step","calls":[{"tool":"act","args":{"command":"What is 3 * 2?"},"id":"call_1_0","observation":"3 * 2 = 6. The answer is 6."}],"value":1.0,"kept":true,"id":3,"parent":0,"depth":1,"model_calls":["bb0d6b67ae03e4ed751096a9-1"]},{"kind":"step","calls":[{"tool":"act","args":{"command":"Now we can answer the question: How many are in two?"},"id":"call_2_0","observation":"The answer is 6."}],"answer":"6","ending":"answered","value":1.0,"kept":true,"id":4,"parent":3,"depth":2,"model_calls":["28722e07f56d4c69246867bd-1"]}]',4,'[["step_added", 0, null], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["step_added", 2, null], ["tool_call", 2, "call_1_0"], ["step_added", 3, null], ["tool_call", 3, "call_1_0"], ["step_added", 4, null], ["tool_call", 4, "call_2_0"]]');
INSERT INTO "traces" VALUES('f67345a13247c788614a8a87','[{"kind":"task","text":"A box holds 5 pens. How many are in two?"},{"kind":"step","calls":[{"tool":"act","args":{"command":"What is 5 - 2?"},"id":"call_1_0","observation":"5 - 2 = 3. The answer is 3."}],"value":0.0,"kept":true,"id":1,"parent":0,"depth":1},{"kind":"step","calls":[{"tool":"act","args":{"command":"What is 5 + 2?"},"id":"call_1_0","observation":"5 + 2 = 7. The answer is 7."}],"value":0.0,"kept":true,"id":2,"parent":0,"depth":1},{"kind":"step","calls":[{"tool":"act","args":{"command":"What is 5 * 2?"},"id":"call_1_0","observation":"5 * 2 = 10. The answer is 10."}],"value":1.0,"kept":true,"id":3,"parent":0,"depth":1,"model_calls":["302af44bee9519e65f011713-1"]},{"kind":"step","calls":[{"tool":"act","args":{"command":"Now we can answer the question: How many are in two?"},"id":"call_2_0","observation":"The answer is 10."}],"answer":"10","ending":"answered","value":1.0,"kept":true,"id":4,"parent":3,"depth":2,"model_calls":["5a274c6325368ae032646591-1"]}]',4,'[["step_added", 0, null], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["step_added", 2, null], ["tool_call", 2, "call_1_0"], ["step_added", 3, null], ["tool_call", 3, "call_1_0"], ["step_added", 4, null], ["tool_call", 4, "call_2_0"]]');
COMMIT;
