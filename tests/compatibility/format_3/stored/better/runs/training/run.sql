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
INSERT INTO "episodes" VALUES('bd8c94063cbc3fb0652c52b1','preact','1',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,7.76150320000397186959e-02,0,0,'original','Wrong answer: answered "0", expected "2".',NULL);
INSERT INTO "episodes" VALUES('b26e5ff0e8b917279455da1e','preact','3',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,4.75030669999796373303e-02,0,0,'original','Wrong answer: answered "0", expected "6".',NULL);
INSERT INTO "episodes" VALUES('1bb4616cb766ff3f2a5e8d7d','preact','4',0,'answered',1.0,'8','8',NULL,NULL,NULL,0,2,1269,21,0,NULL,4.12703560000409197527e-02,0,0,'original',NULL,NULL);
INSERT INTO "episodes" VALUES('365ba6b776a064b1a883f9f2','preact','5',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,3.86903259999371584854e-02,0,0,'original','Wrong answer: answered "0", expected "10".',NULL);
INSERT INTO "episodes" VALUES('cdc7d7ed4e13f3c6149764ce','preact','7',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,3.72417739999946206808e-02,0,0,'original','Wrong answer: answered "0", expected "14".',NULL);
INSERT INTO "episodes" VALUES('d37be18e0309ac2a213935ad','preact','9',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,3.43381819999422077671e-02,0,0,'original','Wrong answer: answered "0", expected "18".',NULL);
INSERT INTO "episodes" VALUES('9edc0ada6e1804246a8af59d','preact','10',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,3.38859170000205267569e-02,0,0,'original','Wrong answer: answered "0", expected "20".',NULL);
INSERT INTO "episodes" VALUES('03aa14e3dc8c86b96885b631','preact','11',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,0.0332639680000284,0,0,'original','Wrong answer: answered "0", expected "22".',NULL);
INSERT INTO "episodes" VALUES('93f7d368f5eda8a446e17f95','preact','12',0,'answered',1.0,'24','24',NULL,NULL,NULL,0,2,1269,21,0,NULL,0.00883447299997897,0,0,'original',NULL,NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": null, "environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "Double it.", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "scorer": "auto", "seed": 0, "tool calls": "auto", "tools": {"calculator": {"code": "calculator", "parameters": ["expression"], "read-only": true}}}');
INSERT INTO "facts" VALUES('details','{"the list of arguments bound to the scorer auto": ""}');
INSERT INTO "facts" VALUES('conversation','{}');
INSERT INTO "facts" VALUES('repeats','1');
INSERT INTO "facts" VALUES('latest','["original"]');
INSERT INTO "facts" VALUES('stopped','null');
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
INSERT INTO "model_calls" VALUES('bd8c94063cbc3fb0652c52b1','2b30298fd653c1278062bddb-1','1c57968a188d564020ad52cf','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"1 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.001657002999991164,"key":"2b30298fd653c1278062bddb-1"}');
INSERT INTO "model_calls" VALUES('b26e5ff0e8b917279455da1e','960aa2c8fc19312d3d7886f4-1','0943ec7c646f179b0e5230e2','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"3 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00015544200005024322,"key":"960aa2c8fc19312d3d7886f4-1"}');
INSERT INTO "model_calls" VALUES('1bb4616cb766ff3f2a5e8d7d','65b113df208f16a0664360c7-1','985c74f0720495c7f046be81','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"4 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.000143904999958977,"key":"65b113df208f16a0664360c7-1"}');
INSERT INTO "model_calls" VALUES('365ba6b776a064b1a883f9f2','68260f8ceabb12f3098762eb-1','c8230887b6519441ecc1ecaf','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"5 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00013850699997419724,"key":"68260f8ceabb12f3098762eb-1"}');
INSERT INTO "model_calls" VALUES('cdc7d7ed4e13f3c6149764ce','f7a7ef2b48108c5428e50869-1','63f7a842576e1de6f135e42e','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"7 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00016551700002764846,"key":"f7a7ef2b48108c5428e50869-1"}');
INSERT INTO "model_calls" VALUES('d37be18e0309ac2a213935ad','31f8589a05b101a7bef97508-1','fd7e23783382350e1856deaa','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"9 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.0001318360000368557,"key":"31f8589a05b101a7bef97508-1"}');
INSERT INTO "model_calls" VALUES('9edc0ada6e1804246a8af59d','9f91982f98324d6787c922e7-1','e742c78a2852241ba1301efe','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"10 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.001785805000054097,"key":"9f91982f98324d6787c922e7-1"}');
INSERT INTO "model_calls" VALUES('03aa14e3dc8c86b96885b631','8bd8ad990843cc23be3f6344-1','5a20fee37fbb8c59acaec688','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"11 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00015094600007614645,"key":"8bd8ad990843cc23be3f6344-1"}');
INSERT INTO "model_calls" VALUES('bd8c94063cbc3fb0652c52b1','9d81220224383ae8902481a4-1','743c018fa8dd3910b7b6a5ca','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00012814100000468898,"key":"9d81220224383ae8902481a4-1"}');
INSERT INTO "model_calls" VALUES('b26e5ff0e8b917279455da1e','09262344dd53f1a786473025-1','a4b5f9adc7eba8178cc34e5d','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00015566199999739183,"key":"09262344dd53f1a786473025-1"}');
INSERT INTO "model_calls" VALUES('1bb4616cb766ff3f2a5e8d7d','1ed545527b97a864f82b9233-1','391082dc4a0b074041c54347','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 8","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00013870700001916703,"key":"1ed545527b97a864f82b9233-1"}');
INSERT INTO "model_calls" VALUES('365ba6b776a064b1a883f9f2','cae08afe0bcf6d76e80e2123-1','4f2339ce105a4b100d45a69a','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00010966399997869303,"key":"cae08afe0bcf6d76e80e2123-1"}');
INSERT INTO "model_calls" VALUES('cdc7d7ed4e13f3c6149764ce','2c04ac591a689de5d835a2ba-1','597d486dd8014cfe7d7a3e8f','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00013126599992574484,"key":"2c04ac591a689de5d835a2ba-1"}');
INSERT INTO "model_calls" VALUES('d37be18e0309ac2a213935ad','d359ffd7d95cd3d48ae988e4-1','809a4a8339ad1433b02900d8','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00010701899998366571,"key":"d359ffd7d95cd3d48ae988e4-1"}');
INSERT INTO "model_calls" VALUES('9edc0ada6e1804246a8af59d','cc277f0b0c534bf7b0881d87-1','74dda2303f9854892c296f8d','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00013312900000528316,"key":"cc277f0b0c534bf7b0881d87-1"}');
INSERT INTO "model_calls" VALUES('03aa14e3dc8c86b96885b631','55d86f8948f1e90e65cc0607-1','76f4b485f0b0e9926fcf1d12','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.0001231539999935194,"key":"55d86f8948f1e90e65cc0607-1"}');
INSERT INTO "model_calls" VALUES('93f7d368f5eda8a446e17f95','399b8b941503c4e9b0c932a0-1','37ad898d2d31cf1a7c1a01d6','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"12 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00013652300003741402,"key":"399b8b941503c4e9b0c932a0-1"}');
INSERT INTO "model_calls" VALUES('93f7d368f5eda8a446e17f95','de5ddf1921221c9f713a8e72-1','8ec2ad9b2389061d3d5648a1','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 24","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00017774499997358362,"key":"de5ddf1921221c9f713a8e72-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('905da868f43d1e35624884ea','{"role":"system","content":"You solve a task one step at a time.\n\nYour tools:\n- calculator: Work out an arithmetic expression. It knows + - * / **, pi, and functions such as sqrt, cos, log and round.\n    \"expression\" (string): Numbers and operators only, with no variables or units.\n\nTo act, reply in this form and stop. You will get the result as an observation.\nThought: what you know so far, and what to do next\nAction: tool_name({\"argument\": value})\nPredictions:\n1. If one kind of result comes back, then what you will do.\n2. If another kind comes back, then what you will do.\n\nAfter each observation, begin with \"Matched:\" and the number of the prediction that came true, and follow its plan. If none did, write \"Matched: none\", work out why, and make a new plan.\n\nWhen you know the answer, reply in this form:\nThought: how you know\nFinal Answer: the answer\n\nDouble it.","calls":[],"call_id":null,"raw":null}');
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
INSERT INTO "pieces" VALUES('d2f27dc003db9818af23cac8','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 1","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('948467eb4ba4b0cc8fbccdc6','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 3","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2eaf082021f4f14a213c38cf','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 4","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('fd841e49ecd88f1a28e659be','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 5","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a78bf406288bc0009c6154eb','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 7","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('b6d5d5dde64d4e7d8c0fbb2a','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 9","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('88b684883818ca38b28097cc','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 10","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2a59ecfbc35ff1736025bd90','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 11","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('4e85babc82c1547cfeefbcd4','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"1 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0dda9048b5fbba235b096b23','{"role":"user","content":"Observation: 2","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('aa465718b9688156b9d7bcf0','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"3 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('9f3a5c5485b44c80aac9520b','{"role":"user","content":"Observation: 6","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('17448fa92f9dbe2a79d915b5','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"4 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a0b64aeca32725de8cf8758f','{"role":"user","content":"Observation: 8","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('242ef6ad6fc0a5849d73228e','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"5 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2cd3efd339326750cec77890','{"role":"user","content":"Observation: 10","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('ea26cc0ddf7e5554e1c302d0','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"7 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('7a713d7dadfe9a53c944a40b','{"role":"user","content":"Observation: 14","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('b3d3cb15f2067fb77031231e','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"9 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d457f0f504d69e67b43ff1de','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"10 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('971a11baa79bf9fd524b6a65','{"role":"user","content":"Observation: 20","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('05491409e6cd1a4f55f8d90f','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"11 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a066b83f8eeee7e6d6294964','{"role":"user","content":"Observation: 22","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('ea99ad1d6a7d4ed820481b96','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 12","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1c6d9deeff85834c49a4b0e8','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"12 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('8c91c50ed1a629b90ce00ecb','{"role":"user","content":"Observation: 24","calls":[],"call_id":null,"raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('1','Double 1','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('3','Double 3','6','{}','[]',NULL);
INSERT INTO "tasks" VALUES('4','Double 4','8','{}','[]',NULL);
INSERT INTO "tasks" VALUES('5','Double 5','10','{}','[]',NULL);
INSERT INTO "tasks" VALUES('7','Double 7','14','{}','[]',NULL);
INSERT INTO "tasks" VALUES('9','Double 9','18','{}','[]',NULL);
INSERT INTO "tasks" VALUES('10','Double 10','20','{}','[]',NULL);
INSERT INTO "tasks" VALUES('11','Double 11','22','{}','[]',NULL);
INSERT INTO "tasks" VALUES('12','Double 12','24','{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('02b008d31a20bbdcdcff9aa1','c8230887b6519441ecc1ecaf','242ef6ad6fc0a5849d73228e');
INSERT INTO "threads" VALUES('0943ec7c646f179b0e5230e2','566644bddc1d0cf87abe9e51','948467eb4ba4b0cc8fbccdc6');
INSERT INTO "threads" VALUES('0ba8fd82aab5328d29489c99','f14cf48dd6219d3112d4d853','dc8a027e560372441145de0c');
INSERT INTO "threads" VALUES('1c57968a188d564020ad52cf','566644bddc1d0cf87abe9e51','d2f27dc003db9818af23cac8');
INSERT INTO "threads" VALUES('21be6246f288ce0400e5ff14','985c74f0720495c7f046be81','17448fa92f9dbe2a79d915b5');
INSERT INTO "threads" VALUES('26618e8693c548d58725bcc1','37ad898d2d31cf1a7c1a01d6','1c6d9deeff85834c49a4b0e8');
INSERT INTO "threads" VALUES('275d267813de797769b15ebe','7e6ef86c44ff2c768be0822c','2df3e2c3581dfca3451ab340');
INSERT INTO "threads" VALUES('36827300ec443cdf105e4f2b','f278b39941c5726d1b0abda9','2d8d18933d6d518ecaff514e');
INSERT INTO "threads" VALUES('37ad898d2d31cf1a7c1a01d6','566644bddc1d0cf87abe9e51','ea99ad1d6a7d4ed820481b96');
INSERT INTO "threads" VALUES('383fcfb55946a5ef5757810b','b584c7332f6592e39cb20716','d6107286c81517446b982e48');
INSERT INTO "threads" VALUES('391082dc4a0b074041c54347','21be6246f288ce0400e5ff14','a0b64aeca32725de8cf8758f');
INSERT INTO "threads" VALUES('4a399a2e34d86395555d5531','c7d71b26455af5143b77e276','586de26aef23476c9999ab18');
INSERT INTO "threads" VALUES('4f2339ce105a4b100d45a69a','02b008d31a20bbdcdcff9aa1','2cd3efd339326750cec77890');
INSERT INTO "threads" VALUES('52361dd2bc5fd514a20e106e','c6b4c149d94b3fe22d5be71e','a122dd903d817ec7de4555ff');
INSERT INTO "threads" VALUES('5295574af3bd0fa943ed93d6','1c57968a188d564020ad52cf','4e85babc82c1547cfeefbcd4');
INSERT INTO "threads" VALUES('54b6b7dff415070a7323acab','5a20fee37fbb8c59acaec688','05491409e6cd1a4f55f8d90f');
INSERT INTO "threads" VALUES('566644bddc1d0cf87abe9e51','bd6eb55a62fbca6f8217d1c6','9208a9aa2469d3183aa5a733');
INSERT INTO "threads" VALUES('597d486dd8014cfe7d7a3e8f','c3856c6b03a96e627735802a','7a713d7dadfe9a53c944a40b');
INSERT INTO "threads" VALUES('5a20fee37fbb8c59acaec688','566644bddc1d0cf87abe9e51','2a59ecfbc35ff1736025bd90');
INSERT INTO "threads" VALUES('635fcad6204ee0c316f45f5c','a52d4511ae15ffbf1f847e17','a124c84ef6a8e1b8e3e46daa');
INSERT INTO "threads" VALUES('63f7a842576e1de6f135e42e','566644bddc1d0cf87abe9e51','a78bf406288bc0009c6154eb');
INSERT INTO "threads" VALUES('69571d387a17cf7fcd5fd6f7','275d267813de797769b15ebe','37653180997e36e6737e97b6');
INSERT INTO "threads" VALUES('6c90c6bccb71a2e1a6b6d470','0943ec7c646f179b0e5230e2','aa465718b9688156b9d7bcf0');
INSERT INTO "threads" VALUES('743c018fa8dd3910b7b6a5ca','5295574af3bd0fa943ed93d6','0dda9048b5fbba235b096b23');
INSERT INTO "threads" VALUES('74dda2303f9854892c296f8d','d4173aaed4df99e6fe1c6c6c','971a11baa79bf9fd524b6a65');
INSERT INTO "threads" VALUES('76f4b485f0b0e9926fcf1d12','54b6b7dff415070a7323acab','a066b83f8eeee7e6d6294964');
INSERT INTO "threads" VALUES('7e6ef86c44ff2c768be0822c','36827300ec443cdf105e4f2b','2ba4c3062c98e41cb4ad1429');
INSERT INTO "threads" VALUES('809a4a8339ad1433b02900d8','998649ee92e64847137371a2','2df3e2c3581dfca3451ab340');
INSERT INTO "threads" VALUES('8365eceefdc470ba058cc058','87604d8dc07d24e11292e399','0bf2de9ddc4aae42c538b13a');
INSERT INTO "threads" VALUES('87604d8dc07d24e11292e399','b98c419b52efcc106464b2df','e43f57da0ad6fc0219ec8f26');
INSERT INTO "threads" VALUES('8ec2ad9b2389061d3d5648a1','26618e8693c548d58725bcc1','8c91c50ed1a629b90ce00ecb');
INSERT INTO "threads" VALUES('985c74f0720495c7f046be81','566644bddc1d0cf87abe9e51','2eaf082021f4f14a213c38cf');
INSERT INTO "threads" VALUES('998649ee92e64847137371a2','fd7e23783382350e1856deaa','b3d3cb15f2067fb77031231e');
INSERT INTO "threads" VALUES('9a1f8a8979b8639e1279a180','8365eceefdc470ba058cc058','3ec30071ad092ba89d129457');
INSERT INTO "threads" VALUES('a4b5f9adc7eba8178cc34e5d','6c90c6bccb71a2e1a6b6d470','9f3a5c5485b44c80aac9520b');
INSERT INTO "threads" VALUES('a52d4511ae15ffbf1f847e17',NULL,'905da868f43d1e35624884ea');
INSERT INTO "threads" VALUES('b584c7332f6592e39cb20716','4a399a2e34d86395555d5531','a5bc6c8927b9bf7ac430b202');
INSERT INTO "threads" VALUES('b98c419b52efcc106464b2df','0ba8fd82aab5328d29489c99','0fcd11628fc854ca172264af');
INSERT INTO "threads" VALUES('bd6eb55a62fbca6f8217d1c6','9a1f8a8979b8639e1279a180','4092a52c429537d1196180e4');
INSERT INTO "threads" VALUES('c3856c6b03a96e627735802a','63f7a842576e1de6f135e42e','ea26cc0ddf7e5554e1c302d0');
INSERT INTO "threads" VALUES('c6b4c149d94b3fe22d5be71e','635fcad6204ee0c316f45f5c','6aa6facaa3a616b8b43a5c17');
INSERT INTO "threads" VALUES('c7d71b26455af5143b77e276','69571d387a17cf7fcd5fd6f7','0b7b042136c6babe74e1cfbc');
INSERT INTO "threads" VALUES('c8230887b6519441ecc1ecaf','566644bddc1d0cf87abe9e51','fd841e49ecd88f1a28e659be');
INSERT INTO "threads" VALUES('d4173aaed4df99e6fe1c6c6c','e742c78a2852241ba1301efe','d457f0f504d69e67b43ff1de');
INSERT INTO "threads" VALUES('e742c78a2852241ba1301efe','566644bddc1d0cf87abe9e51','88b684883818ca38b28097cc');
INSERT INTO "threads" VALUES('f14cf48dd6219d3112d4d853','383fcfb55946a5ef5757810b','8d3e9f85b50852196f296245');
INSERT INTO "threads" VALUES('f278b39941c5726d1b0abda9','52361dd2bc5fd514a20e106e','697f9653101f2bef4297ea29');
INSERT INTO "threads" VALUES('fd7e23783382350e1856deaa','566644bddc1d0cf87abe9e51','b6d5d5dde64d4e7d8c0fbb2a');
CREATE TABLE tool_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- a digest of the call and of how often the episode has made it
    call TEXT NOT NULL,
    result TEXT,  -- NULL from just before a write runs until it returns
    failed INTEGER,
    PRIMARY KEY (episode, key)
);
INSERT INTO "tool_calls" VALUES('bd8c94063cbc3fb0652c52b1','9d50a8693b3184e0f5a37bd9','calculator({"expression": "1 * 2"})','2',0);
INSERT INTO "tool_calls" VALUES('b26e5ff0e8b917279455da1e','7e15e881dd70773f2d32e8ff','calculator({"expression": "3 * 2"})','6',0);
INSERT INTO "tool_calls" VALUES('1bb4616cb766ff3f2a5e8d7d','86e0cb37fcdf2512832ef910','calculator({"expression": "4 * 2"})','8',0);
INSERT INTO "tool_calls" VALUES('365ba6b776a064b1a883f9f2','301f6f04415ed41f2d751157','calculator({"expression": "5 * 2"})','10',0);
INSERT INTO "tool_calls" VALUES('cdc7d7ed4e13f3c6149764ce','5e58be88ba595a0dc2cfbdd2','calculator({"expression": "7 * 2"})','14',0);
INSERT INTO "tool_calls" VALUES('d37be18e0309ac2a213935ad','67f14aced6d126c3c2950dee','calculator({"expression": "9 * 2"})','18',0);
INSERT INTO "tool_calls" VALUES('9edc0ada6e1804246a8af59d','9afbc4c56afc72afb126b46e','calculator({"expression": "10 * 2"})','20',0);
INSERT INTO "tool_calls" VALUES('03aa14e3dc8c86b96885b631','8e22cc881834e5a41d828353','calculator({"expression": "11 * 2"})','22',0);
INSERT INTO "tool_calls" VALUES('93f7d368f5eda8a446e17f95','f80d69e51c23437353f44caa','calculator({"expression": "12 * 2"})','24',0);
CREATE TABLE traces (
    episode TEXT PRIMARY KEY,
    steps TEXT NOT NULL,  -- JSON list of Step
    last INTEGER NOT NULL,  -- the end of the chosen path
    events TEXT NOT NULL  -- JSON list of [kind, step id, detail], in order
);
INSERT INTO "traces" VALUES('bd8c94063cbc3fb0652c52b1','[{"kind":"task","text":"Double 1"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"1 * 2"},"id":"call_1_0","observation":"2"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["2b30298fd653c1278062bddb-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["9d81220224383ae8902481a4-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "2b30298fd653c1278062bddb-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "9d81220224383ae8902481a4-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('b26e5ff0e8b917279455da1e','[{"kind":"task","text":"Double 3"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"3 * 2"},"id":"call_1_0","observation":"6"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["960aa2c8fc19312d3d7886f4-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["09262344dd53f1a786473025-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "960aa2c8fc19312d3d7886f4-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "09262344dd53f1a786473025-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('1bb4616cb766ff3f2a5e8d7d','[{"kind":"task","text":"Double 4"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"4 * 2"},"id":"call_1_0","observation":"8"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["65b113df208f16a0664360c7-1"]},{"kind":"answer","thought":"Done.","answer":"8","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["1ed545527b97a864f82b9233-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "65b113df208f16a0664360c7-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "1ed545527b97a864f82b9233-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('365ba6b776a064b1a883f9f2','[{"kind":"task","text":"Double 5"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"5 * 2"},"id":"call_1_0","observation":"10"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["68260f8ceabb12f3098762eb-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["cae08afe0bcf6d76e80e2123-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "68260f8ceabb12f3098762eb-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "cae08afe0bcf6d76e80e2123-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('cdc7d7ed4e13f3c6149764ce','[{"kind":"task","text":"Double 7"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"7 * 2"},"id":"call_1_0","observation":"14"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["f7a7ef2b48108c5428e50869-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["2c04ac591a689de5d835a2ba-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "f7a7ef2b48108c5428e50869-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "2c04ac591a689de5d835a2ba-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('d37be18e0309ac2a213935ad','[{"kind":"task","text":"Double 9"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"9 * 2"},"id":"call_1_0","observation":"18"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["31f8589a05b101a7bef97508-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["d359ffd7d95cd3d48ae988e4-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "31f8589a05b101a7bef97508-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "d359ffd7d95cd3d48ae988e4-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('9edc0ada6e1804246a8af59d','[{"kind":"task","text":"Double 10"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"10 * 2"},"id":"call_1_0","observation":"20"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["9f91982f98324d6787c922e7-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["cc277f0b0c534bf7b0881d87-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "9f91982f98324d6787c922e7-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "cc277f0b0c534bf7b0881d87-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('03aa14e3dc8c86b96885b631','[{"kind":"task","text":"Double 11"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"11 * 2"},"id":"call_1_0","observation":"22"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["8bd8ad990843cc23be3f6344-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["55d86f8948f1e90e65cc0607-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "8bd8ad990843cc23be3f6344-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "55d86f8948f1e90e65cc0607-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('93f7d368f5eda8a446e17f95','[{"kind":"task","text":"Double 12"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"12 * 2"},"id":"call_1_0","observation":"24"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["399b8b941503c4e9b0c932a0-1"]},{"kind":"answer","thought":"Done.","answer":"24","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["de5ddf1921221c9f713a8e72-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "399b8b941503c4e9b0c932a0-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "de5ddf1921221c9f713a8e72-1"], ["step_added", 2, null]]');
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
INSERT INTO "variants" VALUES('original','preact',0,'[]','','preact','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "Double it.", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {"calculator": {"code": "calculator", "parameters": ["expression"], "read-only": true}}}','{"approve": "none", "the code behind the checks": "", "the code behind the environment": "", "the code behind the tools": "", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to the tool calculator": "", "the list of arguments bound to verify": ""}','original',1,NULL,0,9);
COMMIT;
