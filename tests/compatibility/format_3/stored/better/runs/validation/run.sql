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
INSERT INTO "episodes" VALUES('be9ff437937c97ceae403c9b','preact','2',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,5.19206989999929646728e-02,0,0,'original','Wrong answer: answered "0", expected "4".',NULL);
INSERT INTO "episodes" VALUES('5bef157a463c28f2498591b6','preact','6',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,0.050809099999924,0,0,'original','Wrong answer: answered "0", expected "12".',NULL);
INSERT INTO "episodes" VALUES('95d4ca1fd34a5e7f0bfa3437','preact','8',0,'answered',1.0,'16','16',NULL,NULL,NULL,0,2,1269,21,0,NULL,4.97631189999765410902e-02,0,0,'original',NULL,NULL);
INSERT INTO "episodes" VALUES('41ae1654a6f58c8453407912','preact','2',0,'answered',1.0,'4','4',NULL,NULL,NULL,0,2,459,21,0,NULL,4.89635260000795824453e-02,0,0,'examples',NULL,NULL);
INSERT INTO "episodes" VALUES('70eb3a0e098fd6cb97e3b149','preact','6',0,'answered',1.0,'12','12',NULL,NULL,NULL,0,2,459,21,0,NULL,2.41169189999936861568e-02,0,0,'examples',NULL,NULL);
INSERT INTO "episodes" VALUES('ada04ee1b24ce1315eb91035','preact','8',0,'answered',1.0,'16','16',NULL,NULL,NULL,0,2,459,21,0,NULL,2.04335519999858661321e-02,0,0,'examples',NULL,NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": null, "environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "Double it.", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "scorer": "auto", "seed": 0, "tool calls": "auto", "tools": {"calculator": {"code": "calculator", "parameters": ["expression"], "read-only": true}}}');
INSERT INTO "facts" VALUES('details','{"the list of arguments bound to the scorer auto": ""}');
INSERT INTO "facts" VALUES('conversation','{}');
INSERT INTO "facts" VALUES('repeats','1');
INSERT INTO "facts" VALUES('latest','["original", "examples"]');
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
INSERT INTO "model_calls" VALUES('be9ff437937c97ceae403c9b','768285d666972a3ddeede7ed-1','56cbccb0ac7bebba9d50619c','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"2 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00012295400006223645,"key":"768285d666972a3ddeede7ed-1"}');
INSERT INTO "model_calls" VALUES('5bef157a463c28f2498591b6','814e0dca5035767725522cee-1','e09bed24c41d5613ebc04c68','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"6 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00012969399995199637,"key":"814e0dca5035767725522cee-1"}');
INSERT INTO "model_calls" VALUES('95d4ca1fd34a5e7f0bfa3437','4bb371975c43301f36fa9950-1','22082820a9d85d9ad5cb73e6','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"8 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00013900799990551604,"key":"4bb371975c43301f36fa9950-1"}');
INSERT INTO "model_calls" VALUES('41ae1654a6f58c8453407912','5652b35d1567605bf5cca903-1','818d8adff6eb49c995003acf','1808d7b6f4c189dc224b76dd',NULL,235,'{"text":"Thought: I add.\nAction: calculator(\"2 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":221,"output_tokens":14},"seconds":0.00012415499998041923,"key":"5652b35d1567605bf5cca903-1"}');
INSERT INTO "model_calls" VALUES('70eb3a0e098fd6cb97e3b149','a070265ca1c93f4143d294e6-1','8bf9be27bb9de63cdd1f1233','1808d7b6f4c189dc224b76dd',NULL,235,'{"text":"Thought: I add.\nAction: calculator(\"6 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":221,"output_tokens":14},"seconds":0.00010790099997848301,"key":"a070265ca1c93f4143d294e6-1"}');
INSERT INTO "model_calls" VALUES('ada04ee1b24ce1315eb91035','5e2fece20f47fbb30b6bf67a-1','d6289df9cca4ed774d0e4140','1808d7b6f4c189dc224b76dd',NULL,235,'{"text":"Thought: I add.\nAction: calculator(\"8 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":221,"output_tokens":14},"seconds":0.00008949300001859228,"key":"5e2fece20f47fbb30b6bf67a-1"}');
INSERT INTO "model_calls" VALUES('be9ff437937c97ceae403c9b','f3838f2b9645a2597e46fc41-1','e4806602dd54c1b48799283e','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00024424500008990435,"key":"f3838f2b9645a2597e46fc41-1"}');
INSERT INTO "model_calls" VALUES('5bef157a463c28f2498591b6','e2dc53f4fe23afaa8dc7aa4c-1','247548afa130123bf079979a','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00012188200003038219,"key":"e2dc53f4fe23afaa8dc7aa4c-1"}');
INSERT INTO "model_calls" VALUES('95d4ca1fd34a5e7f0bfa3437','39ffc8436df3fd68d8d57334-1','b54efb03a8b6b7b9f48b4028','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 16","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00012909199995192466,"key":"39ffc8436df3fd68d8d57334-1"}');
INSERT INTO "model_calls" VALUES('41ae1654a6f58c8453407912','55565f92eaffa3ff53f79ecd-1','987de1cdc4b9a578f78c4243','1808d7b6f4c189dc224b76dd',NULL,245,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 4","usage":{"calls":1,"input_tokens":238,"output_tokens":7},"seconds":0.00010258300005716592,"key":"55565f92eaffa3ff53f79ecd-1"}');
INSERT INTO "model_calls" VALUES('70eb3a0e098fd6cb97e3b149','0bd709fa7a1ce5992068d3b8-1','bcbf3c573a133a81f2a40e30','1808d7b6f4c189dc224b76dd',NULL,245,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 12","usage":{"calls":1,"input_tokens":238,"output_tokens":7},"seconds":0.00007094600005075336,"key":"0bd709fa7a1ce5992068d3b8-1"}');
INSERT INTO "model_calls" VALUES('ada04ee1b24ce1315eb91035','71c4b6925cf062d6dd9d32e9-1','3202c670bc889c4820f164d0','1808d7b6f4c189dc224b76dd',NULL,245,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 16","usage":{"calls":1,"input_tokens":238,"output_tokens":7},"seconds":0.00006081100002575113,"key":"71c4b6925cf062d6dd9d32e9-1"}');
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
INSERT INTO "pieces" VALUES('eb625c51f45145c50320cedf','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 2","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('0e9e16d79d062868429ae17c','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 6","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('4b2841d555f627e270b41f45','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 8","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('dd3765aa74a5948acc8cdc30','{"role":"user","content":"Question: Double 4","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('17448fa92f9dbe2a79d915b5','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"4 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a0b64aeca32725de8cf8758f','{"role":"user","content":"Observation: 8","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('763252382fda97f973b81ce2','{"role":"assistant","content":"Matched: 1\nThought: Done.\nFinal Answer: 8","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('169a4d2cd1c0ffcd82c2aff0','{"role":"user","content":"Question: Double 12","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1c6d9deeff85834c49a4b0e8','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"12 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('8c91c50ed1a629b90ce00ecb','{"role":"user","content":"Observation: 24","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a62d7ffd3e448265f5b376e5','{"role":"assistant","content":"Matched: 1\nThought: Done.\nFinal Answer: 24","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('f076793401680f183dc37891','{"role":"user","content":"Those were examples, from other tasks. Your own task begins here.\n\nQuestion: Double 2","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('ba6a6dab8464c8f77cc12db2','{"role":"user","content":"Those were examples, from other tasks. Your own task begins here.\n\nQuestion: Double 6","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('5072de7cfa286cfe694dfd2b','{"role":"user","content":"Those were examples, from other tasks. Your own task begins here.\n\nQuestion: Double 8","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a0604485358d7ae9fbeded33','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"2 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('52cd2719f3ce1ad34206dd93','{"role":"user","content":"Observation: 4","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2b5c4db5f10d90363939a6e7','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"6 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('de310d63e61608bf52c5e572','{"role":"user","content":"Observation: 12","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('cf6320172192ee257236b997','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"8 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('c3fd3b88919b81aceff819ee','{"role":"user","content":"Observation: 16","calls":[],"call_id":null,"raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('2','Double 2','4','{}','[]',NULL);
INSERT INTO "tasks" VALUES('6','Double 6','12','{}','[]',NULL);
INSERT INTO "tasks" VALUES('8','Double 8','16','{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('0647c30291e202818bc1454d','8bf9be27bb9de63cdd1f1233','2b5c4db5f10d90363939a6e7');
INSERT INTO "threads" VALUES('0ba8fd82aab5328d29489c99','f14cf48dd6219d3112d4d853','dc8a027e560372441145de0c');
INSERT INTO "threads" VALUES('0c73688d954c2b2a566db04e','818d8adff6eb49c995003acf','a0604485358d7ae9fbeded33');
INSERT INTO "threads" VALUES('22082820a9d85d9ad5cb73e6','566644bddc1d0cf87abe9e51','4b2841d555f627e270b41f45');
INSERT INTO "threads" VALUES('247548afa130123bf079979a','af6a7d7e0ad81acac635710a','de310d63e61608bf52c5e572');
INSERT INTO "threads" VALUES('275d267813de797769b15ebe','7e6ef86c44ff2c768be0822c','2df3e2c3581dfca3451ab340');
INSERT INTO "threads" VALUES('2876781606c5e0ae578ab9da','70157935ce19502195841d14','8c91c50ed1a629b90ce00ecb');
INSERT INTO "threads" VALUES('3202c670bc889c4820f164d0','894f59470e03f892456dda99','c3fd3b88919b81aceff819ee');
INSERT INTO "threads" VALUES('3374b22fea8cad43e4d0d369','2876781606c5e0ae578ab9da','a62d7ffd3e448265f5b376e5');
INSERT INTO "threads" VALUES('36827300ec443cdf105e4f2b','f278b39941c5726d1b0abda9','2d8d18933d6d518ecaff514e');
INSERT INTO "threads" VALUES('383fcfb55946a5ef5757810b','b584c7332f6592e39cb20716','d6107286c81517446b982e48');
INSERT INTO "threads" VALUES('4a399a2e34d86395555d5531','c7d71b26455af5143b77e276','586de26aef23476c9999ab18');
INSERT INTO "threads" VALUES('52361dd2bc5fd514a20e106e','c6b4c149d94b3fe22d5be71e','a122dd903d817ec7de4555ff');
INSERT INTO "threads" VALUES('566644bddc1d0cf87abe9e51','bd6eb55a62fbca6f8217d1c6','9208a9aa2469d3183aa5a733');
INSERT INTO "threads" VALUES('56cbccb0ac7bebba9d50619c','566644bddc1d0cf87abe9e51','eb625c51f45145c50320cedf');
INSERT INTO "threads" VALUES('635fcad6204ee0c316f45f5c','a52d4511ae15ffbf1f847e17','a124c84ef6a8e1b8e3e46daa');
INSERT INTO "threads" VALUES('68bb5a3363e39417a407a986','56cbccb0ac7bebba9d50619c','a0604485358d7ae9fbeded33');
INSERT INTO "threads" VALUES('69571d387a17cf7fcd5fd6f7','275d267813de797769b15ebe','37653180997e36e6737e97b6');
INSERT INTO "threads" VALUES('70157935ce19502195841d14','82c8f2505224f4edb7a1fc46','1c6d9deeff85834c49a4b0e8');
INSERT INTO "threads" VALUES('7e6ef86c44ff2c768be0822c','36827300ec443cdf105e4f2b','2ba4c3062c98e41cb4ad1429');
INSERT INTO "threads" VALUES('806328fc3e7f908c79d56b70','c5fa293ca68a7be17b196804','17448fa92f9dbe2a79d915b5');
INSERT INTO "threads" VALUES('818d8adff6eb49c995003acf','3374b22fea8cad43e4d0d369','f076793401680f183dc37891');
INSERT INTO "threads" VALUES('82c8f2505224f4edb7a1fc46','a93406090cb21d29b5a75393','169a4d2cd1c0ffcd82c2aff0');
INSERT INTO "threads" VALUES('8365eceefdc470ba058cc058','87604d8dc07d24e11292e399','0bf2de9ddc4aae42c538b13a');
INSERT INTO "threads" VALUES('87604d8dc07d24e11292e399','b98c419b52efcc106464b2df','e43f57da0ad6fc0219ec8f26');
INSERT INTO "threads" VALUES('894f59470e03f892456dda99','d6289df9cca4ed774d0e4140','cf6320172192ee257236b997');
INSERT INTO "threads" VALUES('8bf9be27bb9de63cdd1f1233','3374b22fea8cad43e4d0d369','ba6a6dab8464c8f77cc12db2');
INSERT INTO "threads" VALUES('987de1cdc4b9a578f78c4243','0c73688d954c2b2a566db04e','52cd2719f3ce1ad34206dd93');
INSERT INTO "threads" VALUES('9a1f8a8979b8639e1279a180','8365eceefdc470ba058cc058','3ec30071ad092ba89d129457');
INSERT INTO "threads" VALUES('a52d4511ae15ffbf1f847e17',NULL,'905da868f43d1e35624884ea');
INSERT INTO "threads" VALUES('a93406090cb21d29b5a75393','e43c77ccb5e01227643e266d','763252382fda97f973b81ce2');
INSERT INTO "threads" VALUES('af6a7d7e0ad81acac635710a','e09bed24c41d5613ebc04c68','2b5c4db5f10d90363939a6e7');
INSERT INTO "threads" VALUES('b54efb03a8b6b7b9f48b4028','d78ab9f178c19ba41985d2e8','c3fd3b88919b81aceff819ee');
INSERT INTO "threads" VALUES('b584c7332f6592e39cb20716','4a399a2e34d86395555d5531','a5bc6c8927b9bf7ac430b202');
INSERT INTO "threads" VALUES('b98c419b52efcc106464b2df','0ba8fd82aab5328d29489c99','0fcd11628fc854ca172264af');
INSERT INTO "threads" VALUES('bcbf3c573a133a81f2a40e30','0647c30291e202818bc1454d','de310d63e61608bf52c5e572');
INSERT INTO "threads" VALUES('bd6eb55a62fbca6f8217d1c6','9a1f8a8979b8639e1279a180','4092a52c429537d1196180e4');
INSERT INTO "threads" VALUES('c5fa293ca68a7be17b196804','a52d4511ae15ffbf1f847e17','dd3765aa74a5948acc8cdc30');
INSERT INTO "threads" VALUES('c6b4c149d94b3fe22d5be71e','635fcad6204ee0c316f45f5c','6aa6facaa3a616b8b43a5c17');
INSERT INTO "threads" VALUES('c7d71b26455af5143b77e276','69571d387a17cf7fcd5fd6f7','0b7b042136c6babe74e1cfbc');
INSERT INTO "threads" VALUES('d6289df9cca4ed774d0e4140','3374b22fea8cad43e4d0d369','5072de7cfa286cfe694dfd2b');
INSERT INTO "threads" VALUES('d78ab9f178c19ba41985d2e8','22082820a9d85d9ad5cb73e6','cf6320172192ee257236b997');
INSERT INTO "threads" VALUES('e09bed24c41d5613ebc04c68','566644bddc1d0cf87abe9e51','0e9e16d79d062868429ae17c');
INSERT INTO "threads" VALUES('e43c77ccb5e01227643e266d','806328fc3e7f908c79d56b70','a0b64aeca32725de8cf8758f');
INSERT INTO "threads" VALUES('e4806602dd54c1b48799283e','68bb5a3363e39417a407a986','52cd2719f3ce1ad34206dd93');
INSERT INTO "threads" VALUES('f14cf48dd6219d3112d4d853','383fcfb55946a5ef5757810b','8d3e9f85b50852196f296245');
INSERT INTO "threads" VALUES('f278b39941c5726d1b0abda9','52361dd2bc5fd514a20e106e','697f9653101f2bef4297ea29');
CREATE TABLE tool_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- a digest of the call and of how often the episode has made it
    call TEXT NOT NULL,
    result TEXT,  -- NULL from just before a write runs until it returns
    failed INTEGER,
    PRIMARY KEY (episode, key)
);
INSERT INTO "tool_calls" VALUES('be9ff437937c97ceae403c9b','222e3ae14008f9cbd30e2e2c','calculator({"expression": "2 * 2"})','4',0);
INSERT INTO "tool_calls" VALUES('5bef157a463c28f2498591b6','1e43bc0361804ed127d17474','calculator({"expression": "6 * 2"})','12',0);
INSERT INTO "tool_calls" VALUES('95d4ca1fd34a5e7f0bfa3437','5f2ae52d76d26fb606eb8193','calculator({"expression": "8 * 2"})','16',0);
INSERT INTO "tool_calls" VALUES('41ae1654a6f58c8453407912','222e3ae14008f9cbd30e2e2c','calculator({"expression": "2 * 2"})','4',0);
INSERT INTO "tool_calls" VALUES('70eb3a0e098fd6cb97e3b149','1e43bc0361804ed127d17474','calculator({"expression": "6 * 2"})','12',0);
INSERT INTO "tool_calls" VALUES('ada04ee1b24ce1315eb91035','5f2ae52d76d26fb606eb8193','calculator({"expression": "8 * 2"})','16',0);
CREATE TABLE traces (
    episode TEXT PRIMARY KEY,
    steps TEXT NOT NULL,  -- JSON list of Step
    last INTEGER NOT NULL,  -- the end of the chosen path
    events TEXT NOT NULL  -- JSON list of [kind, step id, detail], in order
);
INSERT INTO "traces" VALUES('be9ff437937c97ceae403c9b','[{"kind":"task","text":"Double 2"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"2 * 2"},"id":"call_1_0","observation":"4"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["768285d666972a3ddeede7ed-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["f3838f2b9645a2597e46fc41-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "768285d666972a3ddeede7ed-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "f3838f2b9645a2597e46fc41-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('5bef157a463c28f2498591b6','[{"kind":"task","text":"Double 6"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"6 * 2"},"id":"call_1_0","observation":"12"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["814e0dca5035767725522cee-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["e2dc53f4fe23afaa8dc7aa4c-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "814e0dca5035767725522cee-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "e2dc53f4fe23afaa8dc7aa4c-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('95d4ca1fd34a5e7f0bfa3437','[{"kind":"task","text":"Double 8"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"8 * 2"},"id":"call_1_0","observation":"16"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["4bb371975c43301f36fa9950-1"]},{"kind":"answer","thought":"Done.","answer":"16","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["39ffc8436df3fd68d8d57334-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "4bb371975c43301f36fa9950-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "39ffc8436df3fd68d8d57334-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('41ae1654a6f58c8453407912','[{"kind":"task","text":"Double 2"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"2 * 2"},"id":"call_1_0","observation":"4"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["5652b35d1567605bf5cca903-1"]},{"kind":"answer","thought":"Done.","answer":"4","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["55565f92eaffa3ff53f79ecd-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "5652b35d1567605bf5cca903-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "55565f92eaffa3ff53f79ecd-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('70eb3a0e098fd6cb97e3b149','[{"kind":"task","text":"Double 6"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"6 * 2"},"id":"call_1_0","observation":"12"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["a070265ca1c93f4143d294e6-1"]},{"kind":"answer","thought":"Done.","answer":"12","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["0bd709fa7a1ce5992068d3b8-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "a070265ca1c93f4143d294e6-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "0bd709fa7a1ce5992068d3b8-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('ada04ee1b24ce1315eb91035','[{"kind":"task","text":"Double 8"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"8 * 2"},"id":"call_1_0","observation":"16"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["5e2fece20f47fbb30b6bf67a-1"]},{"kind":"answer","thought":"Done.","answer":"16","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["71c4b6925cf062d6dd9d32e9-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "5e2fece20f47fbb30b6bf67a-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "71c4b6925cf062d6dd9d32e9-1"], ["step_added", 2, null]]');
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
INSERT INTO "variants" VALUES('original','preact',0,'[]','','preact','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "Double it.", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {"calculator": {"code": "calculator", "parameters": ["expression"], "read-only": true}}}','{"approve": "none", "the code behind the checks": "", "the code behind the environment": "", "the code behind the tools": "", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to the tool calculator": "", "the list of arguments bound to verify": ""}','original',1,NULL,0,3);
INSERT INTO "variants" VALUES('examples','preact',0,'[]','','preact','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "Double it.", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "memory": "5d83555e19ed81e83d45fcf4", "model": "scripted", "model options": {}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {"calculator": {"code": "calculator", "parameters": ["expression"], "read-only": true}}}','{"approve": "none", "the code behind the checks": "", "the code behind the environment": "", "the code behind the tools": "", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to the tool calculator": "", "the list of arguments bound to verify": ""}','examples',1,NULL,0,3);
COMMIT;
