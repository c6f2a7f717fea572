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
INSERT INTO "episodes" VALUES('03992a3f25e581d2325d1a0f','cot','1',0,'answered',0.0,'2','2',NULL,NULL,NULL,0,1,100,10,40,NULL,2.12221939999608366633e-02);
INSERT INTO "episodes" VALUES('7d3c1a382475a905ebd95d49','cot','0',0,'answered',1.0,'2','2',NULL,NULL,NULL,0,1,100,10,40,NULL,3.42180029999781254446e-02);
INSERT INTO "episodes" VALUES('cf3fcee47962c8cfc6c57cee','cot+vote:samples=2:temperature=0.7','0',0,'answered',1.0,'2','2',NULL,NULL,NULL,0,2,200,20,80,NULL,3.89974950000464559707e-02);
INSERT INTO "episodes" VALUES('4de93c3cfd5d27bd96ee4e6c','cot+vote:samples=2:temperature=0.7','1',0,'answered',0.0,'2','2',NULL,NULL,NULL,0,2,200,20,80,NULL,4.6521483999981683155e-02);
INSERT INTO "episodes" VALUES('4fbcce03788800990eab8127','act+bfs:width=3:depth=5:samples=2:temperature=0.8:generator=auto:evaluator=rating:merge=true:pick=vote','0',0,'answered',1.0,'2','2',NULL,NULL,NULL,0,5,500,50,200,NULL,0.0599625869999727);
INSERT INTO "episodes" VALUES('4c078bcfd731545bde643167','act+bfs:width=3:depth=5:samples=2:temperature=0.8:generator=auto:evaluator=rating:merge=true:pick=vote','1',0,'answered',0.0,'2','2',NULL,NULL,NULL,0,5,500,50,200,NULL,6.29160860000297361693e-02);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": {"name": "gsm8k", "split": "test"}, "environment": {"class": "Reasoning", "samples": 2}, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": 5, "max_tokens": null, "tool_timeout": 60.0}, "model": "openai:mock", "model options": {"api": "auto", "effort": null, "max_tokens": 200}, "output type": null, "scorer": "number", "seed": 0, "tool calls": "auto", "tools": {}}');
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
INSERT INTO "model_calls" VALUES('03992a3f25e581d2325d1a0f','d9813c8cde822b481f8d1a96-1','df013dd6e065d9e8b0b5d508','523d6758d7d693833fd7fc3a',NULL,110,'{"text":"Twice that. The answer is 2.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Twice that. The answer is 2."},"seconds":0.01993008199997348,"key":"d9813c8cde822b481f8d1a96-1"}');
INSERT INTO "model_calls" VALUES('cf3fcee47962c8cfc6c57cee','e18e856b0e8354c368692934-1','999a2f97a210680d84f43447','cf9ad8caf6925f323d8104af',165286575,110,'{"text":"Twice that. The answer is 2.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Twice that. The answer is 2."},"seconds":0.020092897000040466,"key":"e18e856b0e8354c368692934-1"}');
INSERT INTO "model_calls" VALUES('7d3c1a382475a905ebd95d49','ea547f499848a14eede63f18-1','999a2f97a210680d84f43447','523d6758d7d693833fd7fc3a',NULL,110,'{"text":"Twice that. The answer is 2.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Twice that. The answer is 2."},"seconds":0.03133715100000245,"key":"ea547f499848a14eede63f18-1"}');
INSERT INTO "model_calls" VALUES('cf3fcee47962c8cfc6c57cee','e18e856b0e8354c368692934-2','999a2f97a210680d84f43447','cf9ad8caf6925f323d8104af',1635250021,110,'{"text":"Twice that. The answer is 2.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Twice that. The answer is 2."},"seconds":0.03046960400001808,"key":"e18e856b0e8354c368692934-2"}');
INSERT INTO "model_calls" VALUES('4de93c3cfd5d27bd96ee4e6c','f041a8b4b3a9991f30feedec-1','df013dd6e065d9e8b0b5d508','cf9ad8caf6925f323d8104af',507482247,110,'{"text":"Twice that. The answer is 2.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Twice that. The answer is 2."},"seconds":0.03194298700003628,"key":"f041a8b4b3a9991f30feedec-1"}');
INSERT INTO "model_calls" VALUES('4c078bcfd731545bde643167','607d2051b2005cb96fd3871b-1','54ebf0ade6ed8a5cf8cd36c3','dd6d8e423f3249955c514587',1690053073,110,'{"text":"Action: Now we can answer the question: How many are in two?","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Action: Now we can answer the question: How many are in two?"},"seconds":0.03049027299999807,"key":"607d2051b2005cb96fd3871b-1"}');
INSERT INTO "model_calls" VALUES('4fbcce03788800990eab8127','099e7ca79803b44166b18ed6-1','0339e2a37c971c3657d0195a','dd6d8e423f3249955c514587',716934650,110,'{"text":"Action: Now we can answer the question: How many are in two?","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Action: Now we can answer the question: How many are in two?"},"seconds":0.032695066999963274,"key":"099e7ca79803b44166b18ed6-1"}');
INSERT INTO "model_calls" VALUES('4de93c3cfd5d27bd96ee4e6c','f041a8b4b3a9991f30feedec-2','df013dd6e065d9e8b0b5d508','cf9ad8caf6925f323d8104af',1298932512,110,'{"text":"Twice that. The answer is 2.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Twice that. The answer is 2."},"seconds":0.034410304000005,"key":"f041a8b4b3a9991f30feedec-2"}');
INSERT INTO "model_calls" VALUES('4fbcce03788800990eab8127','099e7ca79803b44166b18ed6-2','0339e2a37c971c3657d0195a','dd6d8e423f3249955c514587',944455684,110,'{"text":"Action: Now we can answer the question: How many are in two?","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Action: Now we can answer the question: How many are in two?"},"seconds":0.03373371499998257,"key":"099e7ca79803b44166b18ed6-2"}');
INSERT INTO "model_calls" VALUES('4c078bcfd731545bde643167','607d2051b2005cb96fd3871b-2','54ebf0ade6ed8a5cf8cd36c3','dd6d8e423f3249955c514587',1343215861,110,'{"text":"Action: Now we can answer the question: How many are in two?","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Action: Now we can answer the question: How many are in two?"},"seconds":0.033255297999971845,"key":"607d2051b2005cb96fd3871b-2"}');
INSERT INTO "model_calls" VALUES('4fbcce03788800990eab8127','a00b6afc7bf20a56c3f9d6aa-1','b264605b56988faf248b40d0','acb7396d6edcc278929ac26a',128364746,110,'{"text":"Twice that. The answer is 2.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Twice that. The answer is 2."},"seconds":0.010607118999985232,"key":"a00b6afc7bf20a56c3f9d6aa-1"}');
INSERT INTO "model_calls" VALUES('4fbcce03788800990eab8127','a00b6afc7bf20a56c3f9d6aa-2','b264605b56988faf248b40d0','acb7396d6edcc278929ac26a',415602614,110,'{"text":"Twice that. The answer is 2.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Twice that. The answer is 2."},"seconds":0.00985671299997648,"key":"a00b6afc7bf20a56c3f9d6aa-2"}');
INSERT INTO "model_calls" VALUES('4c078bcfd731545bde643167','a7a6a30dc43ee1c07751f858-1','86ccfaba3f8949e6f935d6b8','acb7396d6edcc278929ac26a',855510787,110,'{"text":"Twice that. The answer is 2.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Twice that. The answer is 2."},"seconds":0.00917342100001406,"key":"a7a6a30dc43ee1c07751f858-1"}');
INSERT INTO "model_calls" VALUES('4c078bcfd731545bde643167','a7a6a30dc43ee1c07751f858-2','86ccfaba3f8949e6f935d6b8','acb7396d6edcc278929ac26a',845285668,110,'{"text":"Twice that. The answer is 2.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Twice that. The answer is 2."},"seconds":0.009105132999991383,"key":"a7a6a30dc43ee1c07751f858-2"}');
INSERT INTO "model_calls" VALUES('4fbcce03788800990eab8127','9d77ce5706d153c15da739a9-1','af200d5cddd2ba4122eff5e7','9f4f95902063778da98693cc',NULL,110,'{"text":"Reason: It helps.\nRating: 7","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Reason: It helps.\nRating: 7"},"seconds":0.0037527869999962604,"key":"9d77ce5706d153c15da739a9-1"}');
INSERT INTO "model_calls" VALUES('4c078bcfd731545bde643167','4482ccb2434ba23f6acdadb4-1','1149934a385974becf185528','9f4f95902063778da98693cc',NULL,110,'{"text":"Reason: It helps.\nRating: 7","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Reason: It helps.\nRating: 7"},"seconds":0.005617432999997618,"key":"4482ccb2434ba23f6acdadb4-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('220d50342ba4297459030620','{"role":"system","content":"Solve the task by reasoning step by step. Reply in this form:\nThought: your reasoning\nFinal Answer: the answer alone","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('c1e21e374455167b1104d8be','{"role":"user","content":"Question: A box holds 4 pens. How many are in two?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e5eedce61b7d3a42ea38e5b0','{"role":"assistant","content":"Thought: Twice .\nFinal Answer: 8","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('4475e473412542ead5dd6273','{"role":"user","content":"Question: A box holds 6 pens. How many are in two?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('ac8fa25a8ad545df31d597ef','{"role":"assistant","content":"Thought: Twice .\nFinal Answer: 12","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('c2348640cb6ea580f8c9250c','{"role":"user","content":"Question: A box holds 1 pens. How many are in two?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e4a8a4737858d39cc36dcc14','{"role":"assistant","content":"Thought: Twice .\nFinal Answer: 2","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1318391617352abbbf396cd0','{"role":"user","content":"Question: A box holds 2 pens. How many are in two?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('08189e1161a36c44663eade1','{"role":"assistant","content":"Thought: Twice .\nFinal Answer: 4","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('523d6758d7d693833fd7fc3a','{"purpose": "policy", "stop": ["\nQuestion:"], "grammar": null, "temperature": 0.0, "max_tokens": 512, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('cf9ad8caf6925f323d8104af','{"purpose": "policy", "stop": ["\nQuestion:"], "grammar": null, "temperature": 0.7, "max_tokens": 512, "continuations": [], "tools": []}');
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
INSERT INTO "pieces" VALUES('be87509ca85b71fb52f67f76','{"role":"user","content":"Observation: The two days had 130 + 175 = 305 visitors. The answer is 305.\n\nQuestion: A box holds 2 pens. How many are in two?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('dd6d8e423f3249955c514587','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.8, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('deb73a208db9720f73e8d6c4','{"role":"user","content":"Observation: The two days had 130 + 175 = 305 visitors. The answer is 305.\n\nQuestion: A box holds 1 pens. How many are in two?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('dfc8f100d6bbf9f43bf3a0b6','{"role":"system","content":"You are given a problem, what has been worked out so far, and one small question. Answer only that question, in a sentence or two that show the calculation. End with \"The answer is\" and the value.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0f9121ece57b0fdb0c59eee5','{"role":"user","content":"Problem: A baker makes 6 trays of 14 rolls and sells 59 rolls. How many rolls are left?\nQuestion: How many rolls does the baker make?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('56980d1adb2e09b5d052255f','{"role":"assistant","content":"There are 6 trays of 14 rolls, so 6 * 14 = 84 rolls. The answer is 84.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('b7cc2bc964cd2b180256c63c','{"role":"user","content":"Question: Now we can answer the question: How many rolls are left?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('85291ccf95605ecfd17f5bea','{"role":"assistant","content":"Of 84 rolls 59 are sold, so 84 - 59 = 25 are left. The answer is 25.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a17173e3c41bee56e8804e4f','{"role":"user","content":"Problem: A bus ticket costs $3 and a train ticket costs four times as much. What do 5 bus tickets and 2 train tickets cost together?\nQuestion: How much does one train ticket cost?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('6c90d8b41392033e3168a9f9','{"role":"assistant","content":"It costs four times $3, so 4 * 3 = 12 dollars. The answer is 12.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a4a4e9c41a4cbee807b60520','{"role":"user","content":"Question: How much do 2 train tickets cost?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('773e55e324d9d51dc920a863','{"role":"assistant","content":"Each costs 12 dollars, so 2 * 12 = 24 dollars. The answer is 24.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('6925f1ce855ec21036516779','{"role":"user","content":"Question: Now we can answer the question: What do 5 bus tickets and 2 train tickets cost together?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d81c572e4f09fff3d2bcb716','{"role":"assistant","content":"The bus tickets cost 5 * 3 = 15 dollars, so the total is 15 + 24 = 39 dollars. The answer is 39.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('79e501c5045e50827b43d67e','{"role":"user","content":"Problem: A tank holds 240 litres. A quarter of the water leaks out, and the rest is poured into 9-litre cans. How many cans are filled?\nQuestion: How many litres leak out?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2d4eb0676deb5c5469baa231','{"role":"assistant","content":"A quarter of 240 is 240 / 4 = 60 litres. The answer is 60.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('22104194b859427b190d4c30','{"role":"user","content":"Question: How many litres remain in the tank?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('3baccd46e0d96c35d61de6c3','{"role":"assistant","content":"60 of 240 litres leak out, so 240 - 60 = 180 litres remain. The answer is 180.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('59748cccc07b5584811614eb','{"role":"user","content":"Question: Now we can answer the question: How many cans are filled?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('7188f26fcfb91c192e5bf711','{"role":"assistant","content":"180 litres in 9-litre cans fill 180 / 9 = 20 cans. The answer is 20.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('bab4461f98e1567ed0354648','{"role":"user","content":"Problem: A library had 130 visitors on Monday and 45 more than that on Tuesday. How many visitors came on the two days?\nQuestion: How many visitors came on Tuesday?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('10d851ff0da5528edbc62644','{"role":"assistant","content":"Tuesday had 45 more than 130, so 130 + 45 = 175 visitors. The answer is 175.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('c4bdc897b880c1342bc2a90c','{"role":"user","content":"Question: Now we can answer the question: How many visitors came on the two days?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0aa6992767e67266abb854f5','{"role":"assistant","content":"The two days had 130 + 175 = 305 visitors. The answer is 305.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('b5bd9bc175409ff994f95f86','{"role":"user","content":"Problem: A box holds 1 pens. How many are in two?\nQuestion: Now we can answer the question: How many are in two?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('acb7396d6edcc278929ac26a','{"purpose": "world", "stop": ["\nQuestion"], "grammar": null, "temperature": 0.8, "max_tokens": 128, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('a174be488b1389974ffc321e','{"role":"user","content":"Problem: A box holds 2 pens. How many are in two?\nQuestion: Now we can answer the question: How many are in two?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0c6664c92f103d541f5898d9','{"role":"user","content":"An agent was given these instructions:\nBreak the problem into small questions. Each action is one such question, and the observation answers it. When enough is known, ask the problem''s own question, beginning with \"Now we can answer the question:\".\n\nHere is an agent''s attempt at a task.\n\nQuestion: A box holds 1 pens. How many are in two?\nAction: Now we can answer the question: How many are in two?\nObservation: Twice that. The answer is 2.\n\nRate the attempt as it stands, from 0 to 10. Give 10 to a correct answer, or to steps that are sure to lead to one, and 0 to a wrong answer or a dead end. Reply in this form:\nReason: one sentence\nRating: a whole number","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('9f4f95902063778da98693cc','{"purpose": "rate", "stop": [], "grammar": "start: \"Reason: \" /[^\\s][^\\n]{0,199}/ \"\\nRating: \" /10|[0-9]/", "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('8178998ab9f7acfe5bf5c0ae','{"role":"user","content":"An agent was given these instructions:\nBreak the problem into small questions. Each action is one such question, and the observation answers it. When enough is known, ask the problem''s own question, beginning with \"Now we can answer the question:\".\n\nHere is an agent''s attempt at a task.\n\nQuestion: A box holds 2 pens. How many are in two?\nAction: Now we can answer the question: How many are in two?\nObservation: Twice that. The answer is 2.\n\nRate the attempt as it stands, from 0 to 10. Give 10 to a correct answer, or to steps that are sure to lead to one, and 0 to a wrong answer or a dead end. Reply in this form:\nReason: one sentence\nRating: a whole number","calls":[],"call_id":null,"raw":null}');
CREATE TABLE strategies (
    name TEXT PRIMARY KEY,  -- the resolved string
    oracle INTEGER NOT NULL,
    privileges TEXT NOT NULL,  -- JSON list: what else it was told that a shipped agent would not know
    code TEXT NOT NULL  -- a digest of the user's functions that it holds
);
INSERT INTO "strategies" VALUES('cot',0,'[]','b11e26dcc862ec9f35b8a338');
INSERT INTO "strategies" VALUES('cot+vote:samples=2:temperature=0.7',0,'[]','b11e26dcc862ec9f35b8a338');
INSERT INTO "strategies" VALUES('act+bfs:width=3:depth=5:samples=2:temperature=0.8:generator=auto:evaluator=rating:merge=true:pick=vote',0,'[]','b11e26dcc862ec9f35b8a338');
CREATE TABLE tasks (id TEXT PRIMARY KEY, question TEXT NOT NULL, answer TEXT, data TEXT NOT NULL);
INSERT INTO "tasks" VALUES('0','A box holds 1 pens. How many are in two?','2','{}');
INSERT INTO "tasks" VALUES('1','A box holds 2 pens. How many are in two?','4','{}');
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('0339e2a37c971c3657d0195a','de1e0480baf9ee2678e1a65e','deb73a208db9720f73e8d6c4');
INSERT INTO "threads" VALUES('067c7e6f1ef4dc0dd1149031','c6d789abcdc5e01dc062ca8e','a3446b98779040f7889fa1d2');
INSERT INTO "threads" VALUES('0e70ab18410dcd38e46952aa',NULL,'f9448eaf70a0ff2f75ab89fb');
INSERT INTO "threads" VALUES('1149934a385974becf185528',NULL,'8178998ab9f7acfe5bf5c0ae');
INSERT INTO "threads" VALUES('121bb7799f95dd1cff28300c','9904d55f797e6a3945dba12a','e5eedce61b7d3a42ea38e5b0');
INSERT INTO "threads" VALUES('1a2f3a4d94a1391b0fdb4cbc','c23655f65048526c758182be','a17173e3c41bee56e8804e4f');
INSERT INTO "threads" VALUES('1c19e6558f9a5353787a228d','f27805cd822296f361db22c9','ac8fa25a8ad545df31d597ef');
INSERT INTO "threads" VALUES('23c8ec148705725da2c826d1','7c9a4881f2d2a4cd42fa013b','3baccd46e0d96c35d61de6c3');
INSERT INTO "threads" VALUES('24dc556762ada84f6488ccb5','c9ab766be762eca057626e22','5aee373a8caa6abaf86d0a8c');
INSERT INTO "threads" VALUES('26e1d09955fb5f505e9783c2','8fbb49a1fb074683eef17571','3e0eee6ba4039b7fccb0a8a9');
INSERT INTO "threads" VALUES('3631a257fb455e35c86bd9c4','d7982b4341706e322325d31e','c8da84d9e7b17462a630678a');
INSERT INTO "threads" VALUES('3ad802f17c954e9e2534aee5','24dc556762ada84f6488ccb5','1e7cf8c842a0fa8bc57276ff');
INSERT INTO "threads" VALUES('4428035adb758efdc9d16490','87a2a3a47973c08a9ccb9390','02697a87fac9bc2fdbb108a3');
INSERT INTO "threads" VALUES('48c091e5e87506756562110d',NULL,'220d50342ba4297459030620');
INSERT INTO "threads" VALUES('4ca62c71ff3cf07129f876a6','1a2f3a4d94a1391b0fdb4cbc','6c90d8b41392033e3168a9f9');
INSERT INTO "threads" VALUES('4ccd05b22e2f83a1c9c1065d','675b25fe61f41b42eabe4cf9','0f9121ece57b0fdb0c59eee5');
INSERT INTO "threads" VALUES('4d0a659f064ec5107d5aaa7e','cb1c6057a92ba587c1514512','1766e2348d23b6333e68eccb');
INSERT INTO "threads" VALUES('51ea03375295d2396f4a2a26','067c7e6f1ef4dc0dd1149031','7a8f7d012a112dba7ce2d545');
INSERT INTO "threads" VALUES('54ebf0ade6ed8a5cf8cd36c3','de1e0480baf9ee2678e1a65e','be87509ca85b71fb52f67f76');
INSERT INTO "threads" VALUES('5dbf053f78ab50ca7c8da90d','96284a407565e726c42cac2d','08189e1161a36c44663eade1');
INSERT INTO "threads" VALUES('67489b1c9e8985aaa2ca2f40','e72d2a7c985b8c4b0b26b789','6925f1ce855ec21036516779');
INSERT INTO "threads" VALUES('675b25fe61f41b42eabe4cf9',NULL,'dfc8f100d6bbf9f43bf3a0b6');
INSERT INTO "threads" VALUES('7128061e8f560e99040d664d','3ad802f17c954e9e2534aee5','750e3f79c36ac56b4aca0c19');
INSERT INTO "threads" VALUES('72ad1bcd384e90195b3375bc','88a29a4b2257e0e43f2558d2','7188f26fcfb91c192e5bf711');
INSERT INTO "threads" VALUES('7c9a4881f2d2a4cd42fa013b','bcb47f2b2456dba9118b96bc','22104194b859427b190d4c30');
INSERT INTO "threads" VALUES('82627f3b484e91d6913de717','d5b14ccb3b552b78f0f328fa','8002022c8ccf0e40dbd91a14');
INSERT INTO "threads" VALUES('86ccfaba3f8949e6f935d6b8','e85faac18715d90c6694af8b','a174be488b1389974ffc321e');
INSERT INTO "threads" VALUES('87a2a3a47973c08a9ccb9390','3631a257fb455e35c86bd9c4','b39a8319e3719f929a7d41bf');
INSERT INTO "threads" VALUES('8861c08f75e6bf749dc145a4','72ad1bcd384e90195b3375bc','bab4461f98e1567ed0354648');
INSERT INTO "threads" VALUES('88a29a4b2257e0e43f2558d2','23c8ec148705725da2c826d1','59748cccc07b5584811614eb');
INSERT INTO "threads" VALUES('8fbb49a1fb074683eef17571','0e70ab18410dcd38e46952aa','195b384a65ca28b4f45e964f');
INSERT INTO "threads" VALUES('96284a407565e726c42cac2d','c62b21f6854c10ac2fc9f893','1318391617352abbbf396cd0');
INSERT INTO "threads" VALUES('9904d55f797e6a3945dba12a','48c091e5e87506756562110d','c1e21e374455167b1104d8be');
INSERT INTO "threads" VALUES('999a2f97a210680d84f43447','5dbf053f78ab50ca7c8da90d','c2348640cb6ea580f8c9250c');
INSERT INTO "threads" VALUES('99d38eb9dcbb829cca75c57a','7128061e8f560e99040d664d','71f0526f50f5aa1f5acb87a7');
INSERT INTO "threads" VALUES('9b93d6c2b77e035c70fe48e0','da58448187759971c38a96c7','79e501c5045e50827b43d67e');
INSERT INTO "threads" VALUES('a88b2db38fe6b8a102091200','c2fb3a0c6479e2ecee4151ea','c4bdc897b880c1342bc2a90c');
INSERT INTO "threads" VALUES('af200d5cddd2ba4122eff5e7',NULL,'0c6664c92f103d541f5898d9');
INSERT INTO "threads" VALUES('af67329875dc74a068787dfb','db23ddd25a0109cea9d0b169','b7cc2bc964cd2b180256c63c');
INSERT INTO "threads" VALUES('b264605b56988faf248b40d0','e85faac18715d90c6694af8b','b5bd9bc175409ff994f95f86');
INSERT INTO "threads" VALUES('bcb47f2b2456dba9118b96bc','9b93d6c2b77e035c70fe48e0','2d4eb0676deb5c5469baa231');
INSERT INTO "threads" VALUES('c23655f65048526c758182be','af67329875dc74a068787dfb','85291ccf95605ecfd17f5bea');
INSERT INTO "threads" VALUES('c2fb3a0c6479e2ecee4151ea','8861c08f75e6bf749dc145a4','10d851ff0da5528edbc62644');
INSERT INTO "threads" VALUES('c62b21f6854c10ac2fc9f893','ce1133f34818c1475dbd4f89','e4a8a4737858d39cc36dcc14');
INSERT INTO "threads" VALUES('c6d789abcdc5e01dc062ca8e','82627f3b484e91d6913de717','e99c80236d7983f79552ecc9');
INSERT INTO "threads" VALUES('c9ab766be762eca057626e22','51ea03375295d2396f4a2a26','ae046e6d8d47faefe5c978a9');
INSERT INTO "threads" VALUES('cb1c6057a92ba587c1514512','26e1d09955fb5f505e9783c2','e363ae177d4086c034dcf49e');
INSERT INTO "threads" VALUES('ce1133f34818c1475dbd4f89','1c19e6558f9a5353787a228d','c2348640cb6ea580f8c9250c');
INSERT INTO "threads" VALUES('d5b14ccb3b552b78f0f328fa','4428035adb758efdc9d16490','68b7548d5da6d390bff115d9');
INSERT INTO "threads" VALUES('d7982b4341706e322325d31e','fba50a410d7b75b604f6165a','df60fbb47fbb2e3e0d5fdaec');
INSERT INTO "threads" VALUES('da58448187759971c38a96c7','67489b1c9e8985aaa2ca2f40','d81c572e4f09fff3d2bcb716');
INSERT INTO "threads" VALUES('db23ddd25a0109cea9d0b169','4ccd05b22e2f83a1c9c1065d','56980d1adb2e09b5d052255f');
INSERT INTO "threads" VALUES('dc2df41149ea57a63486d373','4ca62c71ff3cf07129f876a6','a4a4e9c41a4cbee807b60520');
INSERT INTO "threads" VALUES('de1e0480baf9ee2678e1a65e','99d38eb9dcbb829cca75c57a','ea8eb502d63f57b3b4c4d9f9');
INSERT INTO "threads" VALUES('df013dd6e065d9e8b0b5d508','5dbf053f78ab50ca7c8da90d','1318391617352abbbf396cd0');
INSERT INTO "threads" VALUES('e72d2a7c985b8c4b0b26b789','dc2df41149ea57a63486d373','773e55e324d9d51dc920a863');
INSERT INTO "threads" VALUES('e85faac18715d90c6694af8b','a88b2db38fe6b8a102091200','0aa6992767e67266abb854f5');
INSERT INTO "threads" VALUES('f27805cd822296f361db22c9','121bb7799f95dd1cff28300c','4475e473412542ead5dd6273');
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
INSERT INTO "traces" VALUES('03992a3f25e581d2325d1a0f','[{"kind":"task","text":"A box holds 2 pens. How many are in two?"},{"kind":"answer","thought":"Twice that. The answer is 2.","answer":"2","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["d9813c8cde822b481f8d1a96-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "d9813c8cde822b481f8d1a96-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('7d3c1a382475a905ebd95d49','[{"kind":"task","text":"A box holds 1 pens. How many are in two?"},{"kind":"answer","thought":"Twice that. The answer is 2.","answer":"2","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["ea547f499848a14eede63f18-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "ea547f499848a14eede63f18-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('cf3fcee47962c8cfc6c57cee','[{"kind":"task","text":"A box holds 1 pens. How many are in two?"},{"kind":"answer","thought":"Twice that. The answer is 2.","answer":"2","ending":"answered","value":1.0,"id":1,"parent":0,"depth":1,"model_calls":["e18e856b0e8354c368692934-1"]},{"kind":"answer","thought":"Twice that. The answer is 2.","answer":"2","ending":"answered","value":1.0,"id":2,"parent":0,"depth":1,"model_calls":["e18e856b0e8354c368692934-2"]}]',1,'[["step_added", 0, null], ["model_call", null, "e18e856b0e8354c368692934-1"], ["model_call", null, "e18e856b0e8354c368692934-2"], ["step_added", 1, null], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('4de93c3cfd5d27bd96ee4e6c','[{"kind":"task","text":"A box holds 2 pens. How many are in two?"},{"kind":"answer","thought":"Twice that. The answer is 2.","answer":"2","ending":"answered","value":1.0,"id":1,"parent":0,"depth":1,"model_calls":["f041a8b4b3a9991f30feedec-1"]},{"kind":"answer","thought":"Twice that. The answer is 2.","answer":"2","ending":"answered","value":1.0,"id":2,"parent":0,"depth":1,"model_calls":["f041a8b4b3a9991f30feedec-2"]}]',1,'[["step_added", 0, null], ["model_call", null, "f041a8b4b3a9991f30feedec-1"], ["model_call", null, "f041a8b4b3a9991f30feedec-2"], ["step_added", 1, null], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('4fbcce03788800990eab8127','[{"kind":"task","text":"A box holds 1 pens. How many are in two?"},{"kind":"step","calls":[{"tool":"act","args":{"command":"Now we can answer the question: How many are in two?"},"id":"call_1_0","observation":"Twice that. The answer is 2."}],"answer":"2","ending":"answered","reward":1.0,"value":0.7,"kept":true,"id":1,"parent":0,"depth":1,"model_calls":["099e7ca79803b44166b18ed6-1","9d77ce5706d153c15da739a9-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "099e7ca79803b44166b18ed6-1"], ["model_call", null, "099e7ca79803b44166b18ed6-2"], ["step_added", 1, null], ["model_call", null, "a00b6afc7bf20a56c3f9d6aa-1"], ["model_call", null, "a00b6afc7bf20a56c3f9d6aa-2"], ["tool_call", 1, "call_1_0"], ["model_call", null, "9d77ce5706d153c15da739a9-1"], ["step_valued", 1, [0.7, null, 0]]]');
INSERT INTO "traces" VALUES('4c078bcfd731545bde643167','[{"kind":"task","text":"A box holds 2 pens. How many are in two?"},{"kind":"step","calls":[{"tool":"act","args":{"command":"Now we can answer the question: How many are in two?"},"id":"call_1_0","observation":"Twice that. The answer is 2."}],"answer":"2","ending":"answered","reward":1.0,"value":0.7,"kept":true,"id":1,"parent":0,"depth":1,"model_calls":["607d2051b2005cb96fd3871b-1","4482ccb2434ba23f6acdadb4-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "607d2051b2005cb96fd3871b-1"], ["model_call", null, "607d2051b2005cb96fd3871b-2"], ["step_added", 1, null], ["model_call", null, "a7a6a30dc43ee1c07751f858-1"], ["model_call", null, "a7a6a30dc43ee1c07751f858-2"], ["tool_call", 1, "call_1_0"], ["model_call", null, "4482ccb2434ba23f6acdadb4-1"], ["step_valued", 1, [0.7, null, 0]]]');
COMMIT;
