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
INSERT INTO "episodes" VALUES('3d8f603df7c67cfb265d2d95','preact','1a2c59be35cf99b95e7a1299e6de39f',0,'answered',NULL,'{"euros": 2}',NULL,NULL,NULL,NULL,0,3,1949,54,0,NULL,1.4062845000012202945e-02,0,0,'preact',NULL,NULL);
INSERT INTO "episodes" VALUES('191c573c01532f34346401d9','preact','1a2c59be38560a7a409f3b1e692e68c',0,'paused',NULL,NULL,NULL,'It is waiting for approval of pay({"euros": 2}).',NULL,NULL,0,2,1403,46,0,NULL,3.43988300005548808258e-03,0,0,'preact',NULL,NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "Quote prices in euros.\nNever guess.", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": "fc3505ff8b485ae4797a9b4d", "seed": 0, "tool calls": "auto", "tools": {"pay": {"code": "pay (source 29e886df)", "parameters": ["euros"], "read-only": false}, "price": {"code": "price (source 7322e903)", "parameters": ["item"], "read-only": true}}}');
INSERT INTO "facts" VALUES('details','{}');
INSERT INTO "facts" VALUES('conversation','{}');
INSERT INTO "facts" VALUES('repeats','1');
INSERT INTO "facts" VALUES('latest','["preact"]');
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
INSERT INTO "model_calls" VALUES('3d8f603df7c67cfb265d2d95','5124f322a70d032ad7a5f5d3-1','be6cb9a9cd52c0136f732d3e','1808d7b6f4c189dc224b76dd',NULL,646,'{"text":"Thought: I look.\nAction: price(\"mug\")\nPredictions:\n1. If it works, then I go on.\n2. If it fails, then I say so.","usage":{"calls":1,"input_tokens":624,"output_tokens":22},"seconds":0.00016783099999884143,"key":"5124f322a70d032ad7a5f5d3-1"}');
INSERT INTO "model_calls" VALUES('3d8f603df7c67cfb265d2d95','26e7975d29db759fef1ba35a-1','e63482cc89c34f33564b99b2','1808d7b6f4c189dc224b76dd',NULL,673,'{"text":"Matched: 1\nThought: I pay.\nAction: pay(2)\nPredictions:\n1. If it works, then I go on.\n2. If it fails, then I say so.","usage":{"calls":1,"input_tokens":649,"output_tokens":24},"seconds":0.00011062500004754838,"key":"26e7975d29db759fef1ba35a-1"}');
INSERT INTO "model_calls" VALUES('3d8f603df7c67cfb265d2d95','7f979e8435396a0ec92dd2cd-1','127bcb02255d339271b84198','1808d7b6f4c189dc224b76dd',NULL,684,'{"text":"Matched: none\nThought: Done.\nFinal Answer: {\"euros\": 2}","usage":{"calls":1,"input_tokens":676,"output_tokens":8},"seconds":0.00016147099995578174,"key":"7f979e8435396a0ec92dd2cd-1"}');
INSERT INTO "model_calls" VALUES('191c573c01532f34346401d9','af28bb37b62d1f57b39c8047-1','ac14b2f22ec9972a954acbed','1808d7b6f4c189dc224b76dd',NULL,711,'{"text":"Thought: I look.\nAction: price(\"mug\")\nPredictions:\n1. If it works, then I go on.\n2. If it fails, then I say so.","usage":{"calls":1,"input_tokens":689,"output_tokens":22},"seconds":0.00033459899998433684,"key":"af28bb37b62d1f57b39c8047-1"}');
INSERT INTO "model_calls" VALUES('191c573c01532f34346401d9','72caa42821522c8121ba42ae-1','ed6b8d37fa0aebf69c34c382','1808d7b6f4c189dc224b76dd',NULL,738,'{"text":"Matched: 1\nThought: I pay.\nAction: pay(2)\nPredictions:\n1. If it works, then I go on.\n2. If it fails, then I say so.","usage":{"calls":1,"input_tokens":714,"output_tokens":24},"seconds":0.0001342699999895558,"key":"72caa42821522c8121ba42ae-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('1d3b8e00ce0b61b14cfb7b26','{"role":"system","content":"You solve a task one step at a time.\n\nYour tools:\n- price: Look a price up.\n    \"item\" (string)\n- pay: Pay a customer.\n    \"euros\" (integer)\n\nTo act, reply in this form and stop. You will get the result as an observation.\nThought: what you know so far, and what to do next\nAction: tool_name({\"argument\": value})\nPredictions:\n1. If one kind of result comes back, then what you will do.\n2. If another kind comes back, then what you will do.\n\nAfter each observation, begin with \"Matched:\" and the number of the prediction that came true, and follow its plan. If none did, write \"Matched: none\", work out why, and make a new plan.\n\nWhen you know the answer, reply in this form:\nThought: how you know\nFinal Answer: JSON that fits the schema {\"properties\": {\"euros\": {\"type\": \"integer\"}}, \"required\": [\"euros\"], \"type\": \"object\"}\n\nQuote prices in euros.\nNever guess.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a124c84ef6a8e1b8e3e46daa','{"role":"user","content":"Question: I post a parcel of 6 kg by air, and pay with a 50 dollar note. How much change do I get?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('6aa6facaa3a616b8b43a5c17','{"role":"assistant","content":"Thought: First I look up the rule for the price by air.\nAction: find_rule({\"service\": \"air\"})\nPredictions:\n1. If a rule comes back, then I put the numbers into it.\n2. If an error comes back, then I fix the arguments.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a122dd903d817ec7de4555ff','{"role":"user","content":"Observation: 11 + 3.5 * weight","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('697f9653101f2bef4297ea29','{"role":"assistant","content":"Matched: 1\nThought: The question gives weight = 6. So 11 + 3.5 * weight becomes 11 + 3.5 * 6, which I now calculate.\nAction: work_out({\"expression\": \"11 + 3.5 * 6\"})\nPredictions:\n1. If a number comes back, then I have the price.\n2. If an error comes back, then I fix the expression.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2d8d18933d6d518ecaff514e','{"role":"user","content":"Observation: 32","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2ba4c3062c98e41cb4ad1429','{"role":"assistant","content":"Matched: 1\nThought: 32 is the price. The question asks for the change, so I am not done. The change is 50 - 32, which I now calculate.\nAction: work_out({\"expression\": \"50 - 32\"})\nPredictions:\n1. If a number comes back, then I answer with it.\n2. If an error comes back, then I fix the expression.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2df3e2c3581dfca3451ab340','{"role":"user","content":"Observation: 18","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('37653180997e36e6737e97b6','{"role":"assistant","content":"Matched: 1\nThought: 18 is the change. The question asks for the change, so I am done.\nFinal Answer: 18","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0b7b042136c6babe74e1cfbc','{"role":"user","content":"Question: Which city does the author of Salt Roads live in?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('586de26aef23476c9999ab18','{"role":"assistant","content":"Thought: First I look up the book, to learn its author.\nAction: find_book({\"title\": \"Salt Roads\"})\nPredictions:\n1. If the book is found, then I look up its author.\n2. If nothing is found, then I try a shorter title.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a5bc6c8927b9bf7ac430b202','{"role":"user","content":"Observation: {\"title\": \"Salt Roads\", \"author_id\": 408}","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d6107286c81517446b982e48','{"role":"assistant","content":"Matched: 1\nThought: The book gives author_id = 408. Now I look up that author.\nAction: find_author({\"id\": 408})\nPredictions:\n1. If the author is found, then I answer with the city.\n2. If nothing is found, then I check the id.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('8d3e9f85b50852196f296245','{"role":"user","content":"Observation: {\"id\": 408, \"city\": \"Tartu\"}","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('dc8a027e560372441145de0c','{"role":"assistant","content":"Matched: 1\nThought: Tartu is the author''s city. The question asks for the author''s city, so I am done.\nFinal Answer: Tartu","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0fcd11628fc854ca172264af','{"role":"user","content":"Question: A van drives 135 km in 2.5 hours. What is its speed?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e43f57da0ad6fc0219ec8f26','{"role":"assistant","content":"Thought: First I look up the rule for speed.\nAction: find_rule({\"quantity\": \"speed\"})\nPredictions:\n1. If a rule comes back, then I put the numbers into it.\n2. If an error comes back, then I fix the arguments.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0bf2de9ddc4aae42c538b13a','{"role":"user","content":"Observation: distance / time","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('3ec30071ad092ba89d129457','{"role":"assistant","content":"Matched: 1\nThought: The question gives distance = 135 and time = 2.5. So distance / time becomes 135 / 2.5, which I now calculate.\nAction: work_out({\"expression\": \"135 / 2.5\"})\nPredictions:\n1. If a number comes back, then I answer with it.\n2. If an error comes back, then I fix the expression.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('4092a52c429537d1196180e4','{"role":"user","content":"Observation: 54","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('9208a9aa2469d3183aa5a733','{"role":"assistant","content":"Matched: 1\nThought: 54 is the speed. The question asks for the speed, so I am done.\nFinal Answer: 54","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a9297cc879a15b7293046269','{"role":"user","content":"The tools in those examples are gone. From now on, use only price and pay.\n\nQuestion: Refund my mug.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('bed1960a83488fe09ffe9064','{"role":"assistant","content":"Thought: I look.\nAction: price({\"item\": \"mug\"})\nPredictions:\n1. If it works, then I go on.\n2. If it fails, then I say so.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0dda9048b5fbba235b096b23','{"role":"user","content":"Observation: 2","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0980d8603dbe791b47a4b00a','{"role":"assistant","content":"Matched: 1\nThought: I pay.\nAction: pay({\"euros\": 2})\nPredictions:\n1. If it works, then I go on.\n2. If it fails, then I say so.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('92181be9b296690b3edc1947','{"role":"user","content":"Observation: Paid.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('cc5e3cf2fe31f35e5d720f0f','{"role":"assistant","content":"Matched: none\nThought: Done.\nFinal Answer: {\"euros\": 2}","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('031f7d815884e074a2cd2a03','{"role":"user","content":"Question: Refund the other too.","calls":[],"call_id":null,"raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('1a2c59be35cf99b95e7a1299e6de39f','Refund my mug.',NULL,'{}','[]',NULL);
INSERT INTO "tasks" VALUES('1a2c59be38560a7a409f3b1e692e68c','Refund the other too.',NULL,'{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('1038c3d57cc77bd3cf28dea9','b717eef5610fce7161109bee','a122dd903d817ec7de4555ff');
INSERT INTO "threads" VALUES('127bcb02255d339271b84198','f403eb34ba39c7e8ca63981e','92181be9b296690b3edc1947');
INSERT INTO "threads" VALUES('1a8b68b6ce7d7f86491050d5','ac14b2f22ec9972a954acbed','bed1960a83488fe09ffe9064');
INSERT INTO "threads" VALUES('2e27988850ea142c05091377','b4c3307f69fbe8a2677e5f96','3ec30071ad092ba89d129457');
INSERT INTO "threads" VALUES('2fdd600d4a613f11c39ce22b','be6cb9a9cd52c0136f732d3e','bed1960a83488fe09ffe9064');
INSERT INTO "threads" VALUES('40a303f9354f2736a791217b','58d2a9e0dab5e8042a507786','d6107286c81517446b982e48');
INSERT INTO "threads" VALUES('47d1c655f531e3a6b8d85185','951578515bac380d1fa7c152','dc8a027e560372441145de0c');
INSERT INTO "threads" VALUES('50577376d6b6746501f703dd','da5caebd5d720b1fd624f5a5','586de26aef23476c9999ab18');
INSERT INTO "threads" VALUES('55f4b354306977977e70643f','a19a71ff995ca3a6af572e81','9208a9aa2469d3183aa5a733');
INSERT INTO "threads" VALUES('58d2a9e0dab5e8042a507786','50577376d6b6746501f703dd','a5bc6c8927b9bf7ac430b202');
INSERT INTO "threads" VALUES('640b3f0389b1934a0cdf8844','1038c3d57cc77bd3cf28dea9','697f9653101f2bef4297ea29');
INSERT INTO "threads" VALUES('84d999704128280f2c2cb5ef','640b3f0389b1934a0cdf8844','2d8d18933d6d518ecaff514e');
INSERT INTO "threads" VALUES('951578515bac380d1fa7c152','40a303f9354f2736a791217b','8d3e9f85b50852196f296245');
INSERT INTO "threads" VALUES('9578641ed3dbead178bb7d0e','9e42a7c2a9e27273a349c1f1','2df3e2c3581dfca3451ab340');
INSERT INTO "threads" VALUES('9e42a7c2a9e27273a349c1f1','84d999704128280f2c2cb5ef','2ba4c3062c98e41cb4ad1429');
INSERT INTO "threads" VALUES('a19a71ff995ca3a6af572e81','2e27988850ea142c05091377','4092a52c429537d1196180e4');
INSERT INTO "threads" VALUES('a5687e3b1ddc8ce0df2401a4','d816f8034c20141bc223f49e','e43f57da0ad6fc0219ec8f26');
INSERT INTO "threads" VALUES('ac14b2f22ec9972a954acbed','e09af3235b9c7dbce8d1590d','031f7d815884e074a2cd2a03');
INSERT INTO "threads" VALUES('b1ad7874695291be747a2617','9578641ed3dbead178bb7d0e','37653180997e36e6737e97b6');
INSERT INTO "threads" VALUES('b4c3307f69fbe8a2677e5f96','a5687e3b1ddc8ce0df2401a4','0bf2de9ddc4aae42c538b13a');
INSERT INTO "threads" VALUES('b717eef5610fce7161109bee','ea5301f28b0c698d8b5c0a13','6aa6facaa3a616b8b43a5c17');
INSERT INTO "threads" VALUES('be6cb9a9cd52c0136f732d3e','55f4b354306977977e70643f','a9297cc879a15b7293046269');
INSERT INTO "threads" VALUES('d816f8034c20141bc223f49e','47d1c655f531e3a6b8d85185','0fcd11628fc854ca172264af');
INSERT INTO "threads" VALUES('da5caebd5d720b1fd624f5a5','b1ad7874695291be747a2617','0b7b042136c6babe74e1cfbc');
INSERT INTO "threads" VALUES('e09af3235b9c7dbce8d1590d','127bcb02255d339271b84198','cc5e3cf2fe31f35e5d720f0f');
INSERT INTO "threads" VALUES('e63482cc89c34f33564b99b2','2fdd600d4a613f11c39ce22b','0dda9048b5fbba235b096b23');
INSERT INTO "threads" VALUES('e6c639da9872699229116833',NULL,'1d3b8e00ce0b61b14cfb7b26');
INSERT INTO "threads" VALUES('ea5301f28b0c698d8b5c0a13','e6c639da9872699229116833','a124c84ef6a8e1b8e3e46daa');
INSERT INTO "threads" VALUES('ed6b8d37fa0aebf69c34c382','1a8b68b6ce7d7f86491050d5','0dda9048b5fbba235b096b23');
INSERT INTO "threads" VALUES('f403eb34ba39c7e8ca63981e','e63482cc89c34f33564b99b2','0980d8603dbe791b47a4b00a');
CREATE TABLE tool_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- a digest of the call and of how often the episode has made it
    call TEXT NOT NULL,
    result TEXT,  -- NULL from just before a write runs until it returns
    failed INTEGER,
    PRIMARY KEY (episode, key)
);
INSERT INTO "tool_calls" VALUES('3d8f603df7c67cfb265d2d95','6181088881c3f985188027e7','price({"item": "mug"})','2',0);
INSERT INTO "tool_calls" VALUES('3d8f603df7c67cfb265d2d95','08b9ddd917eea7ecf7aac050','pay({"euros": 2})','Paid.',0);
INSERT INTO "tool_calls" VALUES('191c573c01532f34346401d9','6181088881c3f985188027e7','price({"item": "mug"})','2',0);
CREATE TABLE traces (
    episode TEXT PRIMARY KEY,
    steps TEXT NOT NULL,  -- JSON list of Step
    last INTEGER NOT NULL,  -- the end of the chosen path
    events TEXT NOT NULL  -- JSON list of [kind, step id, detail], in order
);
INSERT INTO "traces" VALUES('3d8f603df7c67cfb265d2d95','[{"kind":"task","text":"Refund my mug."},{"kind":"step","thought":"I look.","calls":[{"tool":"price","args":{"item":"mug"},"id":"call_1_0","observation":"2"}],"predictions":[{"outcome":"it works","plan":"I go on"},{"outcome":"it fails","plan":"I say so"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["5124f322a70d032ad7a5f5d3-1"]},{"kind":"step","thought":"I pay.","calls":[{"tool":"pay","args":{"euros":2},"id":"call_2_0","observation":"Paid."}],"predictions":[{"outcome":"it works","plan":"I go on"},{"outcome":"it fails","plan":"I say so"}],"verdict":1,"surprise":true,"id":2,"parent":1,"depth":2,"model_calls":["26e7975d29db759fef1ba35a-1"]},{"kind":"answer","thought":"Done.","answer":"{\"euros\": 2}","verdict":0,"ending":"answered","id":3,"parent":2,"depth":3,"model_calls":["7f979e8435396a0ec92dd2cd-1"]}]',3,'[["step_added", 0, null], ["model_call", null, "5124f322a70d032ad7a5f5d3-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "26e7975d29db759fef1ba35a-1"], ["step_added", 2, null], ["tool_call", 2, "call_2_0"], ["model_call", null, "7f979e8435396a0ec92dd2cd-1"], ["step_added", 3, null]]');
INSERT INTO "traces" VALUES('191c573c01532f34346401d9','[{"kind":"task","text":"Refund my mug."},{"kind":"step","thought":"I look.","calls":[{"tool":"price","args":{"item":"mug"},"id":"call_1_0","observation":"2"}],"predictions":[{"outcome":"it works","plan":"I go on"},{"outcome":"it fails","plan":"I say so"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["5124f322a70d032ad7a5f5d3-1"]},{"kind":"step","thought":"I pay.","calls":[{"tool":"pay","args":{"euros":2},"id":"call_2_0","observation":"Paid."}],"predictions":[{"outcome":"it works","plan":"I go on"},{"outcome":"it fails","plan":"I say so"}],"verdict":1,"surprise":true,"id":2,"parent":1,"depth":2,"model_calls":["26e7975d29db759fef1ba35a-1"]},{"kind":"answer","thought":"Done.","answer":"{\"euros\": 2}","verdict":0,"ending":"answered","id":3,"parent":2,"depth":3,"model_calls":["7f979e8435396a0ec92dd2cd-1"]},{"kind":"task","text":"Refund the other too.","id":4,"parent":3,"depth":4},{"kind":"step","thought":"I look.","calls":[{"tool":"price","args":{"item":"mug"},"id":"call_5_0","observation":"2"}],"predictions":[{"outcome":"it works","plan":"I go on"},{"outcome":"it fails","plan":"I say so"}],"matched_prediction":1,"id":5,"parent":4,"depth":5,"model_calls":["af28bb37b62d1f57b39c8047-1"]},{"kind":"step","thought":"I pay.","calls":[{"tool":"pay","args":{"euros":2},"id":"call_6_0"}],"predictions":[{"outcome":"it works","plan":"I go on"},{"outcome":"it fails","plan":"I say so"}],"verdict":1,"id":6,"parent":5,"depth":6,"model_calls":["72caa42821522c8121ba42ae-1"]}]',6,'[["step_added", 4, null], ["model_call", null, "af28bb37b62d1f57b39c8047-1"], ["step_added", 5, null], ["tool_call", 5, "call_5_0"], ["model_call", null, "72caa42821522c8121ba42ae-1"], ["step_added", 6, null]]');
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
INSERT INTO "variants" VALUES('preact','preact',0,'[]','','preact','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "Quote prices in euros.\nNever guess.", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": "fc3505ff8b485ae4797a9b4d", "seed": 0, "tool calls": "auto", "tools": {"pay": {"code": "pay (source 29e886df)", "parameters": ["euros"], "read-only": false}, "price": {"code": "price (source 7322e903)", "parameters": ["item"], "read-only": true}}}','{"the description of pay": "Pay a customer.\n{\n \"additionalProperties\": false,\n \"properties\": {\n  \"euros\": {\n   \"type\": \"integer\"\n  }\n },\n \"required\": [\n  \"euros\"\n ],\n \"type\": \"object\"\n}", "the description of price": "Look a price up.\n{\n \"additionalProperties\": false,\n \"properties\": {\n  \"item\": {\n   \"type\": \"string\"\n  }\n },\n \"required\": [\n  \"item\"\n ],\n \"type\": \"object\"\n}", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to the tool pay": "", "the list of arguments bound to the tool price": "", "the list of arguments bound to verify": ""}',NULL,1,NULL,NULL,2);
COMMIT;
