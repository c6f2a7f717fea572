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
INSERT INTO "episodes" VALUES('184429052b4563b1104a584b','preact','d1fd3d69',0,'answered',NULL,'2',NULL,NULL,NULL,NULL,0,2,200,20,80,NULL,9.20120578000023670028e-01,0,0);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "openai:mock", "model options": {"api": "auto", "effort": null, "max_tokens": null}, "output type": null, "seed": 0, "tool calls": "text", "tools": {"calculator": {"code": "calculator", "parameters": ["expression"], "read-only": true}, "sql": {"data": {"mugs.csv": "efe8dffc"}, "read-only": true}}}');
INSERT INTO "facts" VALUES('details','{"max_rows of sql": "50", "the address of the model": "127.0.0.1:42501/v1", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to the tool calculator": "", "the list of arguments bound to the tool sql": "", "the list of arguments bound to verify": "", "the tables of sql": "mugs(colour TEXT, price INTEGER)\nred | 4\nblue | 6"}');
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
INSERT INTO "model_calls" VALUES('184429052b4563b1104a584b','c6c228cc75474ac9bb5103f9-1','f988d227bcedcca228727417','1808d7b6f4c189dc224b76dd',NULL,110,'{"text":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer."},"seconds":0.27655009399995834,"key":"c6c228cc75474ac9bb5103f9-1"}');
INSERT INTO "model_calls" VALUES('184429052b4563b1104a584b','f77eb1db264892e299beb241-1','be9152d601a9816ec5bad40a','1808d7b6f4c189dc224b76dd',NULL,110,'{"text":"Matched: none\nThought: That is all.\nFinal Answer: 2","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Matched: none\nThought: That is all.\nFinal Answer: 2"},"seconds":0.07462653600009617,"key":"f77eb1db264892e299beb241-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('98097f8c084918c8cb2f08d7','{"role":"system","content":"You solve a task one step at a time.\n\nYour tools:\n- sql: Run one SQLite statement on the database, and see its result.\n    \"query\" (string)\n- calculator: Work out an arithmetic expression. It knows + - * / **, pi, and functions such as sqrt, cos, log and round.\n    \"expression\" (string): Numbers and operators only, with no variables or units.\n\nTo act, reply in this form and stop. You will get the result as an observation.\nThought: what you know so far, and what to do next\nAction: tool_name({\"argument\": value})\nPredictions:\n1. If one kind of result comes back, then what you will do.\n2. If another kind comes back, then what you will do.\n\nAfter each observation, begin with \"Matched:\" and the number of the prediction that came true, and follow its plan. If none did, write \"Matched: none\", work out why, and make a new plan.\n\nWhen you know the answer, reply in this form:\nThought: how you know\nFinal Answer: the answer\n\nThe database is read-only. Its tables, with their first rows:\nmugs(colour TEXT, price INTEGER)\n  red | 4\n  blue | 6","calls":[],"call_id":null,"raw":null}');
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
INSERT INTO "pieces" VALUES('7561ee8611012785a514dc2b','{"role":"user","content":"The tools in those examples are gone. From now on, use only sql and calculator.\n\nQuestion: In a library''s database, how many books came out before 1950?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('fddf87f119dceae0a653cb32','{"role":"assistant","content":"Thought: The year is in the table books, so I count its rows with year < 1950.\nAction: sql({\"query\": \"SELECT COUNT(*) FROM books WHERE year < 1950\"})\nPredictions:\n1. If a number comes back, then I answer with it.\n2. If an error comes back, then I check the names of the columns.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('b15b7cc0e382091baee44910','{"role":"user","content":"Observation: COUNT(*)\n17","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e4325ce4622764bc653236c7','{"role":"assistant","content":"Matched: 1\nThought: 17 is the number of books. The question asks for that number, so I am done.\nFinal Answer: 17","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('aebe13d539db0d3df25bf98c','{"role":"user","content":"Question: In a library''s database, what genre is the book Night Ferry?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('01890a0502ab240fe2be0562','{"role":"assistant","content":"Thought: The title and the genre are both in the table books, so I select genre where title = ''Night Ferry''.\nAction: sql({\"query\": \"SELECT genre FROM books WHERE title = ''Night Ferry''\"})\nPredictions:\n1. If a row comes back, then I answer with it.\n2. If no rows come back, then I check the spelling of the title.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('8c2c1bb7a702e67fdea55336','{"role":"user","content":"Observation: genre\ncrime","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1be7312da754f5f9628d3b87','{"role":"assistant","content":"Matched: 1\nThought: crime is the genre. The question asks for the genre, so I am done.\nFinal Answer: crime","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e9b5979fab40e370a562e778','{"role":"user","content":"Question: In a library''s database, which country is the author of Salt Roads from?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0ceb3ed76fcf9a18b20995e4','{"role":"assistant","content":"Thought: The title is in the table books and the country is in the table authors, so I join them.\nAction: sql({\"query\": \"SELECT authors.country FROM books JOIN authors ON books.author = authors.id WHERE books.title = ''Salt Roads''\"})\nPredictions:\n1. If a row comes back, then I answer with it.\n2. If no rows come back, then I check the spelling of the title.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('98b644398b3f52e165f6d445','{"role":"user","content":"Observation: Error: no such column: books.author","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a68768d45ef95b83702b84c3','{"role":"assistant","content":"Matched: none\nThought: The table books has no column author. Its column is author_id, so I fix the query.\nAction: sql({\"query\": \"SELECT authors.country FROM books JOIN authors ON books.author_id = authors.id WHERE books.title = ''Salt Roads''\"})\nPredictions:\n1. If a row comes back, then I answer with it.\n2. If an error comes back, then I fix the query again.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('89a45281e06d9c39b476ec7e','{"role":"user","content":"Observation: country\nEstonia","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0a1333fef6083bb8fb5e73fa','{"role":"assistant","content":"Matched: 1\nThought: Estonia is the author''s country. The question asks for that country, so I am done.\nFinal Answer: Estonia","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('63e2db193f30ef1734f2bfa6','{"role":"user","content":"Question: How many mugs are there?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('11901ef001aad53e9007022c','{"role":"assistant","content":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('ad28bb4e1568a67cf08d40e4','{"role":"user","content":"Observation: count(*)\n2","calls":[],"call_id":null,"raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE strategies (
    name TEXT PRIMARY KEY,  -- the resolved string
    oracle INTEGER NOT NULL,
    privileges TEXT NOT NULL,  -- JSON list: what else it was told that a shipped agent would not know
    code TEXT NOT NULL,  -- a digest of the user's functions that it holds
    written TEXT  -- as the user wrote it
);
INSERT INTO "strategies" VALUES('preact',0,'[]','','preact');
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('d1fd3d69','How many mugs are there?',NULL,'{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('0ceaf5dc1062fc385c2bb966','b220f6cfa726bdf3697c8174','e4325ce4622764bc653236c7');
INSERT INTO "threads" VALUES('0d763fd83dcca8a33becec63','dea464862d825c0ea949acad','0ceb3ed76fcf9a18b20995e4');
INSERT INTO "threads" VALUES('243d0094f1273e023f523a81','53bd86c7932fa08ad684bbc5','0bf2de9ddc4aae42c538b13a');
INSERT INTO "threads" VALUES('282bacf64697bcb508d9cc6e','5b106170a63f07ab9bb5c5d9','8d3e9f85b50852196f296245');
INSERT INTO "threads" VALUES('292607185d5ba0fd93fea22a','e05b4cf13d3b0d63fae04e85','7561ee8611012785a514dc2b');
INSERT INTO "threads" VALUES('2bc0a59ab28ac2a8a5fe3e8c','9ad4465ed8af88377557390e','2ba4c3062c98e41cb4ad1429');
INSERT INTO "threads" VALUES('2f0be2f245ffe634022e32fd','93ee253d45d004818d85cd66','586de26aef23476c9999ab18');
INSERT INTO "threads" VALUES('33b302ae8c575f465ce802af','4d190d7ea80aaf9bbee8a603','37653180997e36e6737e97b6');
INSERT INTO "threads" VALUES('3a7e11ba8b22315c85b326e8','282bacf64697bcb508d9cc6e','dc8a027e560372441145de0c');
INSERT INTO "threads" VALUES('402276580c23e9d94935f42c','631beddf8acfbbc6be28dce3','a124c84ef6a8e1b8e3e46daa');
INSERT INTO "threads" VALUES('40a9c4987085df736c821912','3a7e11ba8b22315c85b326e8','0fcd11628fc854ca172264af');
INSERT INTO "threads" VALUES('4629cbf9182ddbbad1c0bcda','ada724a2b7acc70062d2a7d3','0a1333fef6083bb8fb5e73fa');
INSERT INTO "threads" VALUES('47fced9f0328bcc3bdf8f91f','9c72aff51afe5d8d00cf0ac0','4092a52c429537d1196180e4');
INSERT INTO "threads" VALUES('4d190d7ea80aaf9bbee8a603','2bc0a59ab28ac2a8a5fe3e8c','2df3e2c3581dfca3451ab340');
INSERT INTO "threads" VALUES('4e9a04d2b0a55582fcbd857c','51dd1b69ef5f8b4b3be2b692','697f9653101f2bef4297ea29');
INSERT INTO "threads" VALUES('51dd1b69ef5f8b4b3be2b692','66b2cd2035fc72e8fa9ca0fc','a122dd903d817ec7de4555ff');
INSERT INTO "threads" VALUES('53bd86c7932fa08ad684bbc5','40a9c4987085df736c821912','e43f57da0ad6fc0219ec8f26');
INSERT INTO "threads" VALUES('59441bb6e3512df7e3e6cc3c','f988d227bcedcca228727417','11901ef001aad53e9007022c');
INSERT INTO "threads" VALUES('5b106170a63f07ab9bb5c5d9','9e415d66d2a60d7773f77ff1','d6107286c81517446b982e48');
INSERT INTO "threads" VALUES('631beddf8acfbbc6be28dce3',NULL,'98097f8c084918c8cb2f08d7');
INSERT INTO "threads" VALUES('66b2cd2035fc72e8fa9ca0fc','402276580c23e9d94935f42c','6aa6facaa3a616b8b43a5c17');
INSERT INTO "threads" VALUES('8139cfcedafee3616f644eb2','e81edb6436e777d71dc80439','01890a0502ab240fe2be0562');
INSERT INTO "threads" VALUES('93ee253d45d004818d85cd66','33b302ae8c575f465ce802af','0b7b042136c6babe74e1cfbc');
INSERT INTO "threads" VALUES('9ad4465ed8af88377557390e','4e9a04d2b0a55582fcbd857c','2d8d18933d6d518ecaff514e');
INSERT INTO "threads" VALUES('9c72aff51afe5d8d00cf0ac0','243d0094f1273e023f523a81','3ec30071ad092ba89d129457');
INSERT INTO "threads" VALUES('9e415d66d2a60d7773f77ff1','2f0be2f245ffe634022e32fd','a5bc6c8927b9bf7ac430b202');
INSERT INTO "threads" VALUES('ada724a2b7acc70062d2a7d3','ee426ff00c338f78b56bc357','89a45281e06d9c39b476ec7e');
INSERT INTO "threads" VALUES('b220f6cfa726bdf3697c8174','b98f9f036c310283f84c28c1','b15b7cc0e382091baee44910');
INSERT INTO "threads" VALUES('b98f9f036c310283f84c28c1','292607185d5ba0fd93fea22a','fddf87f119dceae0a653cb32');
INSERT INTO "threads" VALUES('be9152d601a9816ec5bad40a','59441bb6e3512df7e3e6cc3c','ad28bb4e1568a67cf08d40e4');
INSERT INTO "threads" VALUES('dea464862d825c0ea949acad','e656b1b24e020acef66042e0','e9b5979fab40e370a562e778');
INSERT INTO "threads" VALUES('e05b4cf13d3b0d63fae04e85','47fced9f0328bcc3bdf8f91f','9208a9aa2469d3183aa5a733');
INSERT INTO "threads" VALUES('e656b1b24e020acef66042e0','f3cc0136f9c256ac5ab20503','1be7312da754f5f9628d3b87');
INSERT INTO "threads" VALUES('e81edb6436e777d71dc80439','0ceaf5dc1062fc385c2bb966','aebe13d539db0d3df25bf98c');
INSERT INTO "threads" VALUES('ee426ff00c338f78b56bc357','fec4f70fa080b7354a4dbec2','a68768d45ef95b83702b84c3');
INSERT INTO "threads" VALUES('f3cc0136f9c256ac5ab20503','8139cfcedafee3616f644eb2','8c2c1bb7a702e67fdea55336');
INSERT INTO "threads" VALUES('f988d227bcedcca228727417','4629cbf9182ddbbad1c0bcda','63e2db193f30ef1734f2bfa6');
INSERT INTO "threads" VALUES('fec4f70fa080b7354a4dbec2','0d763fd83dcca8a33becec63','98b644398b3f52e165f6d445');
CREATE TABLE tool_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- a digest of the call and of how often the episode has made it
    call TEXT NOT NULL,
    result TEXT,  -- NULL from just before a write runs until it returns
    failed INTEGER,
    PRIMARY KEY (episode, key)
);
INSERT INTO "tool_calls" VALUES('184429052b4563b1104a584b','53e26a098c22a1b06068bf8e','sql({"query": "SELECT count(*) FROM mugs"})','count(*)
2',0);
CREATE TABLE traces (
    episode TEXT PRIMARY KEY,
    steps TEXT NOT NULL,  -- JSON list of Step
    last INTEGER NOT NULL,  -- the end of the chosen path
    events TEXT NOT NULL  -- JSON list of [kind, step id, detail], in order
);
INSERT INTO "traces" VALUES('184429052b4563b1104a584b','[{"kind":"task","text":"How many mugs are there?"},{"kind":"step","thought":"Count them.","calls":[{"tool":"sql","args":{"query":"SELECT count(*) FROM mugs"},"id":"call_1_0","observation":"count(*)\n2"}],"predictions":[{"outcome":"it gives 3","plan":"answer"}],"surprise":true,"id":1,"parent":0,"depth":1,"model_calls":["c6c228cc75474ac9bb5103f9-1"]},{"kind":"answer","thought":"That is all.","answer":"2","verdict":0,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["f77eb1db264892e299beb241-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "c6c228cc75474ac9bb5103f9-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "f77eb1db264892e299beb241-1"], ["step_added", 2, null]]');
COMMIT;
