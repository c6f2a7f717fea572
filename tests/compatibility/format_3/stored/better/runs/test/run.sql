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
INSERT INTO "episodes" VALUES('bd8c94063cbc3fb0652c52b1','preact','1',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,2.89346079999859284725e-02,0,0,'original','Wrong answer: answered "0", expected "202".',NULL);
INSERT INTO "episodes" VALUES('be9ff437937c97ceae403c9b','preact','2',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,2.88334869999289367115e-02,0,0,'original','Wrong answer: answered "0", expected "206".',NULL);
INSERT INTO "episodes" VALUES('b26e5ff0e8b917279455da1e','preact','3',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,2.85857779999787453562e-02,0,0,'original','Wrong answer: answered "0", expected "210".',NULL);
INSERT INTO "episodes" VALUES('1bb4616cb766ff3f2a5e8d7d','preact','4',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,2.75705620000508133671e-02,0,0,'original','Wrong answer: answered "0", expected "214".',NULL);
INSERT INTO "episodes" VALUES('365ba6b776a064b1a883f9f2','preact','5',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,2.87497819999771309085e-02,0,0,'original','Wrong answer: answered "0", expected "218".',NULL);
INSERT INTO "episodes" VALUES('5bef157a463c28f2498591b6','preact','6',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,2.66191430000617401674e-02,0,0,'original','Wrong answer: answered "0", expected "222".',NULL);
INSERT INTO "episodes" VALUES('cdc7d7ed4e13f3c6149764ce','preact','7',0,'answered',0.0,'0','0',NULL,NULL,NULL,0,2,1269,21,0,NULL,2.6874994000081642298e-02,0,0,'original','Wrong answer: answered "0", expected "226".',NULL);
INSERT INTO "episodes" VALUES('0b7f81410bdfbbcd468c240e','preact','1',0,'answered',1.0,'202','202',NULL,NULL,NULL,0,2,459,21,0,NULL,2.54030580000517147709e-02,0,0,'examples',NULL,NULL);
INSERT INTO "episodes" VALUES('41ae1654a6f58c8453407912','preact','2',0,'answered',1.0,'206','206',NULL,NULL,NULL,0,2,459,21,0,NULL,2.7268111000012140721e-02,0,0,'examples',NULL,NULL);
INSERT INTO "episodes" VALUES('42bcabfedf2c54e93f19ebdc','preact','3',0,'answered',1.0,'210','210',NULL,NULL,NULL,0,2,459,21,0,NULL,2.48557509999045578297e-02,0,0,'examples',NULL,NULL);
INSERT INTO "episodes" VALUES('fd48138d5d3fec6746303013','preact','4',0,'answered',1.0,'214','214',NULL,NULL,NULL,0,2,459,21,0,NULL,2.01264840000021649757e-02,0,0,'examples',NULL,NULL);
INSERT INTO "episodes" VALUES('8f4599af5e3d5f70725feeb2','preact','5',0,'answered',1.0,'218','218',NULL,NULL,NULL,0,2,459,21,0,NULL,1.83448159999670679098e-02,0,0,'examples',NULL,NULL);
INSERT INTO "episodes" VALUES('70eb3a0e098fd6cb97e3b149','preact','6',0,'answered',1.0,'222','222',NULL,NULL,NULL,0,2,459,21,0,NULL,1.52955650000876630656e-02,0,0,'examples',NULL,NULL);
INSERT INTO "episodes" VALUES('708c6c40d59e21ff79ea3081','preact','7',0,'answered',1.0,'226','226',NULL,NULL,NULL,0,2,459,21,0,NULL,1.36262139999416831415e-02,0,0,'examples',NULL,NULL);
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
INSERT INTO "model_calls" VALUES('bd8c94063cbc3fb0652c52b1','f8f3db67797f2ecf3ce29f80-1','4fa4f0f343faa9b540ad590e','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"101 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00010481599997547164,"key":"f8f3db67797f2ecf3ce29f80-1"}');
INSERT INTO "model_calls" VALUES('be9ff437937c97ceae403c9b','2ba3175556d2612ad5e023a5-1','fdea36ac6b9cca77ab982bf6','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"103 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00009103600007165369,"key":"2ba3175556d2612ad5e023a5-1"}');
INSERT INTO "model_calls" VALUES('b26e5ff0e8b917279455da1e','4ae28e78cab4cc96d018baab-1','7b88d78490f4809536ec01eb','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"105 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00008652899998651264,"key":"4ae28e78cab4cc96d018baab-1"}');
INSERT INTO "model_calls" VALUES('1bb4616cb766ff3f2a5e8d7d','0a29c9e62cf7483eac73e35b-1','c6acea9a5bbf31ca5071470a','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"107 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00009050500000284956,"key":"0a29c9e62cf7483eac73e35b-1"}');
INSERT INTO "model_calls" VALUES('365ba6b776a064b1a883f9f2','fa4779d991df552f729c584b-1','97c59cfdbaf2ee9964b20004','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"109 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00008818100002372375,"key":"fa4779d991df552f729c584b-1"}');
INSERT INTO "model_calls" VALUES('5bef157a463c28f2498591b6','48589846f66414b0f9cd8df4-1','2f2f1402f62ca5f035881293','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"111 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00012356499996712955,"key":"48589846f66414b0f9cd8df4-1"}');
INSERT INTO "model_calls" VALUES('cdc7d7ed4e13f3c6149764ce','db98bffc19855b00f7e43f98-1','afef1c36650315f8d45c1156','1808d7b6f4c189dc224b76dd',NULL,640,'{"text":"Thought: I add.\nAction: calculator(\"113 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":626,"output_tokens":14},"seconds":0.00008870199997090822,"key":"db98bffc19855b00f7e43f98-1"}');
INSERT INTO "model_calls" VALUES('0b7f81410bdfbbcd468c240e','be81e6d3a41dc30ab2a1569e-1','0dd8f9c3300e80231debef05','1808d7b6f4c189dc224b76dd',NULL,235,'{"text":"Thought: I add.\nAction: calculator(\"101 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":221,"output_tokens":14},"seconds":0.00008956399994985986,"key":"be81e6d3a41dc30ab2a1569e-1"}');
INSERT INTO "model_calls" VALUES('bd8c94063cbc3fb0652c52b1','1d909fc557b1704af80ddf40-1','1528e8b1c477ab3ca2ed9d6a','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.0001108149999708985,"key":"1d909fc557b1704af80ddf40-1"}');
INSERT INTO "model_calls" VALUES('be9ff437937c97ceae403c9b','2b57b735ca0c3eaa3a23bd14-1','518d26f656b37ca1ea2456e4','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00017187699995702133,"key":"2b57b735ca0c3eaa3a23bd14-1"}');
INSERT INTO "model_calls" VALUES('b26e5ff0e8b917279455da1e','3e2a350ead406bbb911b0de0-1','fe7557bd29c3629323439dd6','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00011185699997895426,"key":"3e2a350ead406bbb911b0de0-1"}');
INSERT INTO "model_calls" VALUES('1bb4616cb766ff3f2a5e8d7d','737dd6ac17e94339a473d9f7-1','1646e37eeecbae7f3ccbadce','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00009775599994554796,"key":"737dd6ac17e94339a473d9f7-1"}');
INSERT INTO "model_calls" VALUES('365ba6b776a064b1a883f9f2','bf1819cf0da449d03bfed0cc-1','ef187aa2a8dde42e7f649628','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00009074499996586383,"key":"bf1819cf0da449d03bfed0cc-1"}');
INSERT INTO "model_calls" VALUES('5bef157a463c28f2498591b6','3213d40870bf2722dccbfa25-1','02f9cf455308fb052a047383','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00009456100008264912,"key":"3213d40870bf2722dccbfa25-1"}');
INSERT INTO "model_calls" VALUES('cdc7d7ed4e13f3c6149764ce','ae9e4b31b64444279d2aece4-1','e6e31da15f47d350aef12487','1808d7b6f4c189dc224b76dd',NULL,650,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 0","usage":{"calls":1,"input_tokens":643,"output_tokens":7},"seconds":0.00012204199992993381,"key":"ae9e4b31b64444279d2aece4-1"}');
INSERT INTO "model_calls" VALUES('0b7f81410bdfbbcd468c240e','d5a4a082ee0b14334ee62555-1','0d22f663e8d72e14c69bd351','1808d7b6f4c189dc224b76dd',NULL,245,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 202","usage":{"calls":1,"input_tokens":238,"output_tokens":7},"seconds":0.00009611399991626968,"key":"d5a4a082ee0b14334ee62555-1"}');
INSERT INTO "model_calls" VALUES('41ae1654a6f58c8453407912','1d56f609070820b2af0f4a99-1','9dfae841103ed88897a4544b','1808d7b6f4c189dc224b76dd',NULL,235,'{"text":"Thought: I add.\nAction: calculator(\"103 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":221,"output_tokens":14},"seconds":0.00009882699998797762,"key":"1d56f609070820b2af0f4a99-1"}');
INSERT INTO "model_calls" VALUES('42bcabfedf2c54e93f19ebdc','40ff30c13c7663ded43ff781-1','5b841f977adeeddf22c85d9e','1808d7b6f4c189dc224b76dd',NULL,235,'{"text":"Thought: I add.\nAction: calculator(\"105 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":221,"output_tokens":14},"seconds":0.00010905300007379992,"key":"40ff30c13c7663ded43ff781-1"}');
INSERT INTO "model_calls" VALUES('fd48138d5d3fec6746303013','ae98717f122e2abcf031d03f-1','dcc420a8651f6c842e95e7a2','1808d7b6f4c189dc224b76dd',NULL,235,'{"text":"Thought: I add.\nAction: calculator(\"107 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":221,"output_tokens":14},"seconds":0.00009834700006194907,"key":"ae98717f122e2abcf031d03f-1"}');
INSERT INTO "model_calls" VALUES('8f4599af5e3d5f70725feeb2','84f7ce13e8a5bc1b61a333fa-1','2fe8a75daab0c9aacbb67aec','1808d7b6f4c189dc224b76dd',NULL,235,'{"text":"Thought: I add.\nAction: calculator(\"109 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":221,"output_tokens":14},"seconds":0.00009654400003000774,"key":"84f7ce13e8a5bc1b61a333fa-1"}');
INSERT INTO "model_calls" VALUES('70eb3a0e098fd6cb97e3b149','6dcc9f34e530c1c3fa6b2c63-1','e3ea3ee2c445d5b249632923','1808d7b6f4c189dc224b76dd',NULL,235,'{"text":"Thought: I add.\nAction: calculator(\"111 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":221,"output_tokens":14},"seconds":0.00007892700000411423,"key":"6dcc9f34e530c1c3fa6b2c63-1"}');
INSERT INTO "model_calls" VALUES('708c6c40d59e21ff79ea3081','9e15332745135034e7c2244e-1','8a8e9cb9eebcf13c93f4ad2a','1808d7b6f4c189dc224b76dd',NULL,235,'{"text":"Thought: I add.\nAction: calculator(\"113 * 2\")\nPredictions:\n1. If so, then I stop.","usage":{"calls":1,"input_tokens":221,"output_tokens":14},"seconds":0.00006975400003739196,"key":"9e15332745135034e7c2244e-1"}');
INSERT INTO "model_calls" VALUES('41ae1654a6f58c8453407912','f3d80cdfa28b9c00258cc918-1','f3cd122d32f7adfadd8f853e','1808d7b6f4c189dc224b76dd',NULL,245,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 206","usage":{"calls":1,"input_tokens":238,"output_tokens":7},"seconds":0.00010653799995452573,"key":"f3d80cdfa28b9c00258cc918-1"}');
INSERT INTO "model_calls" VALUES('42bcabfedf2c54e93f19ebdc','5da5a9093358443c0cfc1900-1','736c83d6d0d3224e5a46067c','1808d7b6f4c189dc224b76dd',NULL,245,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 210","usage":{"calls":1,"input_tokens":238,"output_tokens":7},"seconds":0.00006600799997613649,"key":"5da5a9093358443c0cfc1900-1"}');
INSERT INTO "model_calls" VALUES('fd48138d5d3fec6746303013','aec5f778702a2cc90984ba85-1','d52c54bc29dd58fbc8057f93','1808d7b6f4c189dc224b76dd',NULL,245,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 214","usage":{"calls":1,"input_tokens":238,"output_tokens":7},"seconds":0.00005329999999048596,"key":"aec5f778702a2cc90984ba85-1"}');
INSERT INTO "model_calls" VALUES('8f4599af5e3d5f70725feeb2','950eea415faf3e9544e5242a-1','1c882bf7a27d6d50c99adbf8','1808d7b6f4c189dc224b76dd',NULL,245,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 218","usage":{"calls":1,"input_tokens":238,"output_tokens":7},"seconds":0.00013703499996609025,"key":"950eea415faf3e9544e5242a-1"}');
INSERT INTO "model_calls" VALUES('70eb3a0e098fd6cb97e3b149','f867ac1e5db4dc58a9ee3eed-1','acbf0f642e6a090aecde5bd1','1808d7b6f4c189dc224b76dd',NULL,245,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 222","usage":{"calls":1,"input_tokens":238,"output_tokens":7},"seconds":0.00005251800007499696,"key":"f867ac1e5db4dc58a9ee3eed-1"}');
INSERT INTO "model_calls" VALUES('708c6c40d59e21ff79ea3081','754803b94073a26a66364ef5-1','9f97f6c9dd950a70e16b86b1','1808d7b6f4c189dc224b76dd',NULL,245,'{"text":"Matched: 1\nThought: Done.\nFinal Answer: 226","usage":{"calls":1,"input_tokens":238,"output_tokens":7},"seconds":0.00006018999999923835,"key":"754803b94073a26a66364ef5-1"}');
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
INSERT INTO "pieces" VALUES('dbdd9e958745bbddfed01804','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 101","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('c651fa670414ff1c9eb6355e','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 103","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('13c0914fb1d5207add2775fa','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 105","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a79f04b2c32b2b2f4d4e69a7','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 107","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('9dba1aa45bbed6f22ddf2b4d','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 109","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('4b05dd905252bc92369f5f52','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 111","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a787051cc54d16790e7930be','{"role":"user","content":"The tools in those examples are gone. From now on, use only calculator.\n\nQuestion: Double 113","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('dd3765aa74a5948acc8cdc30','{"role":"user","content":"Question: Double 4","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('17448fa92f9dbe2a79d915b5','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"4 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a0b64aeca32725de8cf8758f','{"role":"user","content":"Observation: 8","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('763252382fda97f973b81ce2','{"role":"assistant","content":"Matched: 1\nThought: Done.\nFinal Answer: 8","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('169a4d2cd1c0ffcd82c2aff0','{"role":"user","content":"Question: Double 12","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1c6d9deeff85834c49a4b0e8','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"12 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('8c91c50ed1a629b90ce00ecb','{"role":"user","content":"Observation: 24","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a62d7ffd3e448265f5b376e5','{"role":"assistant","content":"Matched: 1\nThought: Done.\nFinal Answer: 24","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('723a29dd7ab003ac03bdf934','{"role":"user","content":"Those were examples, from other tasks. Your own task begins here.\n\nQuestion: Double 101","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1e261be4c7f2a362ff9d5ead','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"101 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('eb4893917ed6b881618c9c1f','{"role":"user","content":"Observation: 202","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('871050a155f3af71deb5e898','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"103 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('7c7ac8b48b27905fedcfb417','{"role":"user","content":"Observation: 206","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('bdfa9187b8faf84d8bb40d95','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"105 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('33058552d61fc8aab3d111d7','{"role":"user","content":"Observation: 210","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('aa1db7ee7a0f7d4f1a70a419','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"107 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a1bd071d89e690f7bc112cba','{"role":"user","content":"Observation: 214","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('3e5611ad0d3487710f83af26','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"109 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('cea29de437821b4175b9a7a0','{"role":"user","content":"Observation: 218","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('4136e77b5b9fa93c0bd097ef','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"111 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('c2fed4a37494f78f92d59524','{"role":"user","content":"Observation: 222","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('c199509976e68c2f8485f4cf','{"role":"assistant","content":"Thought: I add.\nAction: calculator({\"expression\": \"113 * 2\"})\nPredictions:\n1. If so, then I stop.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('7c5aba3fdd095e48df71fccf','{"role":"user","content":"Observation: 226","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('818ccd7a896cfe4e02f43b07','{"role":"user","content":"Those were examples, from other tasks. Your own task begins here.\n\nQuestion: Double 103","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('77e7e4560b5210031d8b135d','{"role":"user","content":"Those were examples, from other tasks. Your own task begins here.\n\nQuestion: Double 105","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('38d236b4605cc0336d3866b3','{"role":"user","content":"Those were examples, from other tasks. Your own task begins here.\n\nQuestion: Double 107","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('50f867e5114333d6e5f4ea35','{"role":"user","content":"Those were examples, from other tasks. Your own task begins here.\n\nQuestion: Double 109","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2d21c3931e24b40ce02bcdfc','{"role":"user","content":"Those were examples, from other tasks. Your own task begins here.\n\nQuestion: Double 111","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('f768e18a06b2774318475223','{"role":"user","content":"Those were examples, from other tasks. Your own task begins here.\n\nQuestion: Double 113","calls":[],"call_id":null,"raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('1','Double 101','202','{}','[]',NULL);
INSERT INTO "tasks" VALUES('2','Double 103','206','{}','[]',NULL);
INSERT INTO "tasks" VALUES('3','Double 105','210','{}','[]',NULL);
INSERT INTO "tasks" VALUES('4','Double 107','214','{}','[]',NULL);
INSERT INTO "tasks" VALUES('5','Double 109','218','{}','[]',NULL);
INSERT INTO "tasks" VALUES('6','Double 111','222','{}','[]',NULL);
INSERT INTO "tasks" VALUES('7','Double 113','226','{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('0008fdfe87432b21337519b2','dcc420a8651f6c842e95e7a2','aa1db7ee7a0f7d4f1a70a419');
INSERT INTO "threads" VALUES('026cb4bc7d04216ccccaeb3f','0dd8f9c3300e80231debef05','1e261be4c7f2a362ff9d5ead');
INSERT INTO "threads" VALUES('02f9cf455308fb052a047383','1b93196053cfdcf85513fe0d','c2fed4a37494f78f92d59524');
INSERT INTO "threads" VALUES('0ba8fd82aab5328d29489c99','f14cf48dd6219d3112d4d853','dc8a027e560372441145de0c');
INSERT INTO "threads" VALUES('0d22f663e8d72e14c69bd351','026cb4bc7d04216ccccaeb3f','eb4893917ed6b881618c9c1f');
INSERT INTO "threads" VALUES('0dd8f9c3300e80231debef05','3374b22fea8cad43e4d0d369','723a29dd7ab003ac03bdf934');
INSERT INTO "threads" VALUES('1528e8b1c477ab3ca2ed9d6a','397cc335360b88dae11102cb','eb4893917ed6b881618c9c1f');
INSERT INTO "threads" VALUES('1646e37eeecbae7f3ccbadce','8a7def2adfcb072ba91a85c7','a1bd071d89e690f7bc112cba');
INSERT INTO "threads" VALUES('16e67be4c2e4dca05c430613','97c59cfdbaf2ee9964b20004','3e5611ad0d3487710f83af26');
INSERT INTO "threads" VALUES('1b93196053cfdcf85513fe0d','2f2f1402f62ca5f035881293','4136e77b5b9fa93c0bd097ef');
INSERT INTO "threads" VALUES('1c882bf7a27d6d50c99adbf8','a2a6a4a890ad6263cc62454c','cea29de437821b4175b9a7a0');
INSERT INTO "threads" VALUES('275d267813de797769b15ebe','7e6ef86c44ff2c768be0822c','2df3e2c3581dfca3451ab340');
INSERT INTO "threads" VALUES('2876781606c5e0ae578ab9da','70157935ce19502195841d14','8c91c50ed1a629b90ce00ecb');
INSERT INTO "threads" VALUES('2a288ee004b5b6142237eed7','5b841f977adeeddf22c85d9e','bdfa9187b8faf84d8bb40d95');
INSERT INTO "threads" VALUES('2f2f1402f62ca5f035881293','566644bddc1d0cf87abe9e51','4b05dd905252bc92369f5f52');
INSERT INTO "threads" VALUES('2fe8a75daab0c9aacbb67aec','3374b22fea8cad43e4d0d369','50f867e5114333d6e5f4ea35');
INSERT INTO "threads" VALUES('3374b22fea8cad43e4d0d369','2876781606c5e0ae578ab9da','a62d7ffd3e448265f5b376e5');
INSERT INTO "threads" VALUES('36827300ec443cdf105e4f2b','f278b39941c5726d1b0abda9','2d8d18933d6d518ecaff514e');
INSERT INTO "threads" VALUES('383fcfb55946a5ef5757810b','b584c7332f6592e39cb20716','d6107286c81517446b982e48');
INSERT INTO "threads" VALUES('397cc335360b88dae11102cb','4fa4f0f343faa9b540ad590e','1e261be4c7f2a362ff9d5ead');
INSERT INTO "threads" VALUES('4a399a2e34d86395555d5531','c7d71b26455af5143b77e276','586de26aef23476c9999ab18');
INSERT INTO "threads" VALUES('4fa4f0f343faa9b540ad590e','566644bddc1d0cf87abe9e51','dbdd9e958745bbddfed01804');
INSERT INTO "threads" VALUES('518d26f656b37ca1ea2456e4','ff8a31b7e4a4aa0e5f73000b','7c7ac8b48b27905fedcfb417');
INSERT INTO "threads" VALUES('52361dd2bc5fd514a20e106e','c6b4c149d94b3fe22d5be71e','a122dd903d817ec7de4555ff');
INSERT INTO "threads" VALUES('566644bddc1d0cf87abe9e51','bd6eb55a62fbca6f8217d1c6','9208a9aa2469d3183aa5a733');
INSERT INTO "threads" VALUES('5b841f977adeeddf22c85d9e','3374b22fea8cad43e4d0d369','77e7e4560b5210031d8b135d');
INSERT INTO "threads" VALUES('635fcad6204ee0c316f45f5c','a52d4511ae15ffbf1f847e17','a124c84ef6a8e1b8e3e46daa');
INSERT INTO "threads" VALUES('69571d387a17cf7fcd5fd6f7','275d267813de797769b15ebe','37653180997e36e6737e97b6');
INSERT INTO "threads" VALUES('70157935ce19502195841d14','82c8f2505224f4edb7a1fc46','1c6d9deeff85834c49a4b0e8');
INSERT INTO "threads" VALUES('736c83d6d0d3224e5a46067c','2a288ee004b5b6142237eed7','33058552d61fc8aab3d111d7');
INSERT INTO "threads" VALUES('7b88d78490f4809536ec01eb','566644bddc1d0cf87abe9e51','13c0914fb1d5207add2775fa');
INSERT INTO "threads" VALUES('7e6ef86c44ff2c768be0822c','36827300ec443cdf105e4f2b','2ba4c3062c98e41cb4ad1429');
INSERT INTO "threads" VALUES('806328fc3e7f908c79d56b70','c5fa293ca68a7be17b196804','17448fa92f9dbe2a79d915b5');
INSERT INTO "threads" VALUES('82c8f2505224f4edb7a1fc46','a93406090cb21d29b5a75393','169a4d2cd1c0ffcd82c2aff0');
INSERT INTO "threads" VALUES('8365eceefdc470ba058cc058','87604d8dc07d24e11292e399','0bf2de9ddc4aae42c538b13a');
INSERT INTO "threads" VALUES('87604d8dc07d24e11292e399','b98c419b52efcc106464b2df','e43f57da0ad6fc0219ec8f26');
INSERT INTO "threads" VALUES('8a7def2adfcb072ba91a85c7','c6acea9a5bbf31ca5071470a','aa1db7ee7a0f7d4f1a70a419');
INSERT INTO "threads" VALUES('8a8e9cb9eebcf13c93f4ad2a','3374b22fea8cad43e4d0d369','f768e18a06b2774318475223');
INSERT INTO "threads" VALUES('97c59cfdbaf2ee9964b20004','566644bddc1d0cf87abe9e51','9dba1aa45bbed6f22ddf2b4d');
INSERT INTO "threads" VALUES('9a1f8a8979b8639e1279a180','8365eceefdc470ba058cc058','3ec30071ad092ba89d129457');
INSERT INTO "threads" VALUES('9dfae841103ed88897a4544b','3374b22fea8cad43e4d0d369','818ccd7a896cfe4e02f43b07');
INSERT INTO "threads" VALUES('9f97f6c9dd950a70e16b86b1','cff38ba47eb84b99cb983f2b','7c5aba3fdd095e48df71fccf');
INSERT INTO "threads" VALUES('a06592fe21e8e0fe72619339','7b88d78490f4809536ec01eb','bdfa9187b8faf84d8bb40d95');
INSERT INTO "threads" VALUES('a2a6a4a890ad6263cc62454c','2fe8a75daab0c9aacbb67aec','3e5611ad0d3487710f83af26');
INSERT INTO "threads" VALUES('a49715f6b4056ed78ae648e3','9dfae841103ed88897a4544b','871050a155f3af71deb5e898');
INSERT INTO "threads" VALUES('a52d4511ae15ffbf1f847e17',NULL,'905da868f43d1e35624884ea');
INSERT INTO "threads" VALUES('a93406090cb21d29b5a75393','e43c77ccb5e01227643e266d','763252382fda97f973b81ce2');
INSERT INTO "threads" VALUES('acbf0f642e6a090aecde5bd1','f43dc7fcb2d8f4e4dc7c3c44','c2fed4a37494f78f92d59524');
INSERT INTO "threads" VALUES('afef1c36650315f8d45c1156','566644bddc1d0cf87abe9e51','a787051cc54d16790e7930be');
INSERT INTO "threads" VALUES('b584c7332f6592e39cb20716','4a399a2e34d86395555d5531','a5bc6c8927b9bf7ac430b202');
INSERT INTO "threads" VALUES('b98c419b52efcc106464b2df','0ba8fd82aab5328d29489c99','0fcd11628fc854ca172264af');
INSERT INTO "threads" VALUES('bd6eb55a62fbca6f8217d1c6','9a1f8a8979b8639e1279a180','4092a52c429537d1196180e4');
INSERT INTO "threads" VALUES('c5fa293ca68a7be17b196804','a52d4511ae15ffbf1f847e17','dd3765aa74a5948acc8cdc30');
INSERT INTO "threads" VALUES('c6acea9a5bbf31ca5071470a','566644bddc1d0cf87abe9e51','a79f04b2c32b2b2f4d4e69a7');
INSERT INTO "threads" VALUES('c6b4c149d94b3fe22d5be71e','635fcad6204ee0c316f45f5c','6aa6facaa3a616b8b43a5c17');
INSERT INTO "threads" VALUES('c7d71b26455af5143b77e276','69571d387a17cf7fcd5fd6f7','0b7b042136c6babe74e1cfbc');
INSERT INTO "threads" VALUES('cff38ba47eb84b99cb983f2b','8a8e9cb9eebcf13c93f4ad2a','c199509976e68c2f8485f4cf');
INSERT INTO "threads" VALUES('d0212dc11902d0889ba7e134','afef1c36650315f8d45c1156','c199509976e68c2f8485f4cf');
INSERT INTO "threads" VALUES('d52c54bc29dd58fbc8057f93','0008fdfe87432b21337519b2','a1bd071d89e690f7bc112cba');
INSERT INTO "threads" VALUES('dcc420a8651f6c842e95e7a2','3374b22fea8cad43e4d0d369','38d236b4605cc0336d3866b3');
INSERT INTO "threads" VALUES('e3ea3ee2c445d5b249632923','3374b22fea8cad43e4d0d369','2d21c3931e24b40ce02bcdfc');
INSERT INTO "threads" VALUES('e43c77ccb5e01227643e266d','806328fc3e7f908c79d56b70','a0b64aeca32725de8cf8758f');
INSERT INTO "threads" VALUES('e6e31da15f47d350aef12487','d0212dc11902d0889ba7e134','7c5aba3fdd095e48df71fccf');
INSERT INTO "threads" VALUES('ef187aa2a8dde42e7f649628','16e67be4c2e4dca05c430613','cea29de437821b4175b9a7a0');
INSERT INTO "threads" VALUES('f14cf48dd6219d3112d4d853','383fcfb55946a5ef5757810b','8d3e9f85b50852196f296245');
INSERT INTO "threads" VALUES('f278b39941c5726d1b0abda9','52361dd2bc5fd514a20e106e','697f9653101f2bef4297ea29');
INSERT INTO "threads" VALUES('f3cd122d32f7adfadd8f853e','a49715f6b4056ed78ae648e3','7c7ac8b48b27905fedcfb417');
INSERT INTO "threads" VALUES('f43dc7fcb2d8f4e4dc7c3c44','e3ea3ee2c445d5b249632923','4136e77b5b9fa93c0bd097ef');
INSERT INTO "threads" VALUES('fdea36ac6b9cca77ab982bf6','566644bddc1d0cf87abe9e51','c651fa670414ff1c9eb6355e');
INSERT INTO "threads" VALUES('fe7557bd29c3629323439dd6','a06592fe21e8e0fe72619339','33058552d61fc8aab3d111d7');
INSERT INTO "threads" VALUES('ff8a31b7e4a4aa0e5f73000b','fdea36ac6b9cca77ab982bf6','871050a155f3af71deb5e898');
CREATE TABLE tool_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- a digest of the call and of how often the episode has made it
    call TEXT NOT NULL,
    result TEXT,  -- NULL from just before a write runs until it returns
    failed INTEGER,
    PRIMARY KEY (episode, key)
);
INSERT INTO "tool_calls" VALUES('bd8c94063cbc3fb0652c52b1','fd3d3ca076f8249db8bdc58a','calculator({"expression": "101 * 2"})','202',0);
INSERT INTO "tool_calls" VALUES('be9ff437937c97ceae403c9b','f5359aec4a284dddc426fe89','calculator({"expression": "103 * 2"})','206',0);
INSERT INTO "tool_calls" VALUES('b26e5ff0e8b917279455da1e','d28f5eefcbad2c12f1eacb54','calculator({"expression": "105 * 2"})','210',0);
INSERT INTO "tool_calls" VALUES('1bb4616cb766ff3f2a5e8d7d','14d7db8379c3a67a1ff2ed5f','calculator({"expression": "107 * 2"})','214',0);
INSERT INTO "tool_calls" VALUES('365ba6b776a064b1a883f9f2','f63ebe2b90eb0d36c99e32f8','calculator({"expression": "109 * 2"})','218',0);
INSERT INTO "tool_calls" VALUES('5bef157a463c28f2498591b6','196ae1142cc443b5c4f9d3f4','calculator({"expression": "111 * 2"})','222',0);
INSERT INTO "tool_calls" VALUES('cdc7d7ed4e13f3c6149764ce','6b83c9761a7c850cc7a9569c','calculator({"expression": "113 * 2"})','226',0);
INSERT INTO "tool_calls" VALUES('0b7f81410bdfbbcd468c240e','fd3d3ca076f8249db8bdc58a','calculator({"expression": "101 * 2"})','202',0);
INSERT INTO "tool_calls" VALUES('41ae1654a6f58c8453407912','f5359aec4a284dddc426fe89','calculator({"expression": "103 * 2"})','206',0);
INSERT INTO "tool_calls" VALUES('42bcabfedf2c54e93f19ebdc','d28f5eefcbad2c12f1eacb54','calculator({"expression": "105 * 2"})','210',0);
INSERT INTO "tool_calls" VALUES('fd48138d5d3fec6746303013','14d7db8379c3a67a1ff2ed5f','calculator({"expression": "107 * 2"})','214',0);
INSERT INTO "tool_calls" VALUES('8f4599af5e3d5f70725feeb2','f63ebe2b90eb0d36c99e32f8','calculator({"expression": "109 * 2"})','218',0);
INSERT INTO "tool_calls" VALUES('70eb3a0e098fd6cb97e3b149','196ae1142cc443b5c4f9d3f4','calculator({"expression": "111 * 2"})','222',0);
INSERT INTO "tool_calls" VALUES('708c6c40d59e21ff79ea3081','6b83c9761a7c850cc7a9569c','calculator({"expression": "113 * 2"})','226',0);
CREATE TABLE traces (
    episode TEXT PRIMARY KEY,
    steps TEXT NOT NULL,  -- JSON list of Step
    last INTEGER NOT NULL,  -- the end of the chosen path
    events TEXT NOT NULL  -- JSON list of [kind, step id, detail], in order
);
INSERT INTO "traces" VALUES('bd8c94063cbc3fb0652c52b1','[{"kind":"task","text":"Double 101"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"101 * 2"},"id":"call_1_0","observation":"202"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["f8f3db67797f2ecf3ce29f80-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["1d909fc557b1704af80ddf40-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "f8f3db67797f2ecf3ce29f80-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "1d909fc557b1704af80ddf40-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('be9ff437937c97ceae403c9b','[{"kind":"task","text":"Double 103"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"103 * 2"},"id":"call_1_0","observation":"206"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["2ba3175556d2612ad5e023a5-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["2b57b735ca0c3eaa3a23bd14-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "2ba3175556d2612ad5e023a5-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "2b57b735ca0c3eaa3a23bd14-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('b26e5ff0e8b917279455da1e','[{"kind":"task","text":"Double 105"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"105 * 2"},"id":"call_1_0","observation":"210"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["4ae28e78cab4cc96d018baab-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["3e2a350ead406bbb911b0de0-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "4ae28e78cab4cc96d018baab-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "3e2a350ead406bbb911b0de0-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('1bb4616cb766ff3f2a5e8d7d','[{"kind":"task","text":"Double 107"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"107 * 2"},"id":"call_1_0","observation":"214"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["0a29c9e62cf7483eac73e35b-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["737dd6ac17e94339a473d9f7-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "0a29c9e62cf7483eac73e35b-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "737dd6ac17e94339a473d9f7-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('365ba6b776a064b1a883f9f2','[{"kind":"task","text":"Double 109"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"109 * 2"},"id":"call_1_0","observation":"218"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["fa4779d991df552f729c584b-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["bf1819cf0da449d03bfed0cc-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "fa4779d991df552f729c584b-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "bf1819cf0da449d03bfed0cc-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('5bef157a463c28f2498591b6','[{"kind":"task","text":"Double 111"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"111 * 2"},"id":"call_1_0","observation":"222"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["48589846f66414b0f9cd8df4-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["3213d40870bf2722dccbfa25-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "48589846f66414b0f9cd8df4-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "3213d40870bf2722dccbfa25-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('cdc7d7ed4e13f3c6149764ce','[{"kind":"task","text":"Double 113"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"113 * 2"},"id":"call_1_0","observation":"226"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["db98bffc19855b00f7e43f98-1"]},{"kind":"answer","thought":"Done.","answer":"0","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["ae9e4b31b64444279d2aece4-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "db98bffc19855b00f7e43f98-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "ae9e4b31b64444279d2aece4-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('0b7f81410bdfbbcd468c240e','[{"kind":"task","text":"Double 101"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"101 * 2"},"id":"call_1_0","observation":"202"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["be81e6d3a41dc30ab2a1569e-1"]},{"kind":"answer","thought":"Done.","answer":"202","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["d5a4a082ee0b14334ee62555-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "be81e6d3a41dc30ab2a1569e-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "d5a4a082ee0b14334ee62555-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('41ae1654a6f58c8453407912','[{"kind":"task","text":"Double 103"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"103 * 2"},"id":"call_1_0","observation":"206"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["1d56f609070820b2af0f4a99-1"]},{"kind":"answer","thought":"Done.","answer":"206","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["f3d80cdfa28b9c00258cc918-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "1d56f609070820b2af0f4a99-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "f3d80cdfa28b9c00258cc918-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('42bcabfedf2c54e93f19ebdc','[{"kind":"task","text":"Double 105"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"105 * 2"},"id":"call_1_0","observation":"210"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["40ff30c13c7663ded43ff781-1"]},{"kind":"answer","thought":"Done.","answer":"210","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["5da5a9093358443c0cfc1900-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "40ff30c13c7663ded43ff781-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "5da5a9093358443c0cfc1900-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('fd48138d5d3fec6746303013','[{"kind":"task","text":"Double 107"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"107 * 2"},"id":"call_1_0","observation":"214"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["ae98717f122e2abcf031d03f-1"]},{"kind":"answer","thought":"Done.","answer":"214","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["aec5f778702a2cc90984ba85-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "ae98717f122e2abcf031d03f-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "aec5f778702a2cc90984ba85-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('8f4599af5e3d5f70725feeb2','[{"kind":"task","text":"Double 109"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"109 * 2"},"id":"call_1_0","observation":"218"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["84f7ce13e8a5bc1b61a333fa-1"]},{"kind":"answer","thought":"Done.","answer":"218","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["950eea415faf3e9544e5242a-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "84f7ce13e8a5bc1b61a333fa-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "950eea415faf3e9544e5242a-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('70eb3a0e098fd6cb97e3b149','[{"kind":"task","text":"Double 111"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"111 * 2"},"id":"call_1_0","observation":"222"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["6dcc9f34e530c1c3fa6b2c63-1"]},{"kind":"answer","thought":"Done.","answer":"222","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["f867ac1e5db4dc58a9ee3eed-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "6dcc9f34e530c1c3fa6b2c63-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "f867ac1e5db4dc58a9ee3eed-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('708c6c40d59e21ff79ea3081','[{"kind":"task","text":"Double 113"},{"kind":"step","thought":"I add.","calls":[{"tool":"calculator","args":{"expression":"113 * 2"},"id":"call_1_0","observation":"226"}],"predictions":[{"outcome":"so","plan":"I stop"}],"matched_prediction":1,"id":1,"parent":0,"depth":1,"model_calls":["9e15332745135034e7c2244e-1"]},{"kind":"answer","thought":"Done.","answer":"226","verdict":1,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["754803b94073a26a66364ef5-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "9e15332745135034e7c2244e-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "754803b94073a26a66364ef5-1"], ["step_added", 2, null]]');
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
INSERT INTO "variants" VALUES('original','preact',0,'[]','','preact','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "Double it.", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {"calculator": {"code": "calculator", "parameters": ["expression"], "read-only": true}}}','{"approve": "none", "the code behind the checks": "", "the code behind the environment": "", "the code behind the tools": "", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to the tool calculator": "", "the list of arguments bound to verify": ""}','original',1,NULL,0,7);
INSERT INTO "variants" VALUES('examples','preact',0,'[]','','preact','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "Double it.", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "memory": "5d83555e19ed81e83d45fcf4", "model": "scripted", "model options": {}, "output type": null, "seed": 0, "tool calls": "auto", "tools": {"calculator": {"code": "calculator", "parameters": ["expression"], "read-only": true}}}','{"approve": "none", "the code behind the checks": "", "the code behind the environment": "", "the code behind the tools": "", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to the tool calculator": "", "the list of arguments bound to verify": ""}','examples',1,NULL,0,7);
COMMIT;
