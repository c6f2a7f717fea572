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
INSERT INTO "episodes" VALUES('7614eac720d6cd3df419096b','preact','1',0,'answered',1.0,'2','2',NULL,NULL,NULL,0,2,200,20,80,NULL,6.61147871999901326489e-01,0,0);
INSERT INTO "episodes" VALUES('ade4a4e49e9ee83ca056b4f9','react','1',0,'answered',1.0,'2','2',NULL,NULL,NULL,0,2,200,20,80,NULL,1.55815323799993166176e+00,0,0);
INSERT INTO "episodes" VALUES('274f5a0e9cc5d80cea06dbae','preact','2',0,'answered',0.0,'2','2',NULL,NULL,NULL,0,2,200,20,80,NULL,0.729907952000076,0,0);
INSERT INTO "episodes" VALUES('98ab5b6a1e1fdc4e81278478','react','2',0,'answered',0.0,'2','2',NULL,NULL,NULL,0,2,200,20,80,NULL,8.6045067999998536834e-01,0,0);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('setup','{"benchmark": null, "environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": null, "max_tokens": null, "tool_timeout": 60.0}, "model": "openai:mock", "model options": {"api": "auto", "effort": null, "max_tokens": null}, "output type": null, "scorer": "auto", "seed": 0, "tool calls": "text", "tools": {"sql": {"data": {"mugs.csv": "efe8dffc"}, "read-only": true}}}');
INSERT INTO "facts" VALUES('details','{"approve": "none", "max_rows of sql": "50", "the address of the model": "127.0.0.1:42501/v1", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to the scorer auto": "", "the list of arguments bound to the tool sql": "", "the list of arguments bound to verify": "", "the tables of sql": "mugs(colour TEXT, price INTEGER)\nred | 4\nblue | 6"}');
INSERT INTO "facts" VALUES('repeats','1');
INSERT INTO "facts" VALUES('stopped','null');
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
INSERT INTO "model_calls" VALUES('7614eac720d6cd3df419096b','4b355ae23607dc3db8df3ebb-1','2f6fbbfef6799a7802fe61bb','1808d7b6f4c189dc224b76dd',NULL,110,'{"text":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer."},"seconds":0.18666758399990613,"key":"4b355ae23607dc3db8df3ebb-1"}');
INSERT INTO "model_calls" VALUES('98ab5b6a1e1fdc4e81278478','8b526142052e93ca7ef5617e-1','1c3e5efb70b0bdcdfe20630e','1808d7b6f4c189dc224b76dd',NULL,110,'{"text":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer."},"seconds":0.3837442000001374,"key":"8b526142052e93ca7ef5617e-1"}');
INSERT INTO "model_calls" VALUES('ade4a4e49e9ee83ca056b4f9','e5fd2f15ef02ac26ca60a6b4-1','e59777d09dd5ba5f255df5e4','1808d7b6f4c189dc224b76dd',NULL,110,'{"text":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer."},"seconds":0.7958237090001603,"key":"e5fd2f15ef02ac26ca60a6b4-1"}');
INSERT INTO "model_calls" VALUES('274f5a0e9cc5d80cea06dbae','2a36deeac6f9c7939030910c-1','a5663c12f00b7e3512ca011c','1808d7b6f4c189dc224b76dd',NULL,110,'{"text":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer.","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer."},"seconds":0.33688186799986397,"key":"2a36deeac6f9c7939030910c-1"}');
INSERT INTO "model_calls" VALUES('7614eac720d6cd3df419096b','948bdfcd8f08f64568f01262-1','8d587d6b319b0016bf936774','1808d7b6f4c189dc224b76dd',NULL,110,'{"text":"Matched: none\nThought: That is all.\nFinal Answer: 2","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Matched: none\nThought: That is all.\nFinal Answer: 2"},"seconds":0.38053948400010995,"key":"948bdfcd8f08f64568f01262-1"}');
INSERT INTO "model_calls" VALUES('ade4a4e49e9ee83ca056b4f9','324f2e17bf383e7802272108-1','09698c6ac7f31cd5c6019669','1808d7b6f4c189dc224b76dd',NULL,110,'{"text":"Matched: none\nThought: That is all.\nFinal Answer: 2","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Matched: none\nThought: That is all.\nFinal Answer: 2"},"seconds":0.21144918099980714,"key":"324f2e17bf383e7802272108-1"}');
INSERT INTO "model_calls" VALUES('274f5a0e9cc5d80cea06dbae','72f802226370e55beba8ebd3-1','baa7bb287ffb2ff46d8ac5cd','1808d7b6f4c189dc224b76dd',NULL,110,'{"text":"Matched: none\nThought: That is all.\nFinal Answer: 2","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Matched: none\nThought: That is all.\nFinal Answer: 2"},"seconds":0.2641517530000783,"key":"72f802226370e55beba8ebd3-1"}');
INSERT INTO "model_calls" VALUES('98ab5b6a1e1fdc4e81278478','a5cc6e524afb19e40072f144-1','51a589aaa2b89212173eb119','1808d7b6f4c189dc224b76dd',NULL,110,'{"text":"Matched: none\nThought: That is all.\nFinal Answer: 2","usage":{"calls":1,"input_tokens":100,"output_tokens":10,"cached_tokens":40},"raw":{"role":"assistant","content":"Matched: none\nThought: That is all.\nFinal Answer: 2"},"seconds":0.3696818319999693,"key":"a5cc6e524afb19e40072f144-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('6623cafd2533023731fded48','{"role":"system","content":"You solve a task one step at a time.\n\nYour tools:\n- sql: Run one SQLite statement on the database, and see its result.\n    \"query\" (string)\n\nTo act, reply in this form and stop. You will get the result as an observation.\nThought: what you know so far, and what to do next\nAction: tool_name({\"argument\": value})\nPredictions:\n1. If one kind of result comes back, then what you will do.\n2. If another kind comes back, then what you will do.\n\nAfter each observation, begin with \"Matched:\" and the number of the prediction that came true, and follow its plan. If none did, write \"Matched: none\", work out why, and make a new plan.\n\nWhen you know the answer, reply in this form:\nThought: how you know\nFinal Answer: the answer\n\nThe database is read-only. Its tables, with their first rows:\nmugs(colour TEXT, price INTEGER)\n  red | 4\n  blue | 6","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('fddb868ca612dbb337955691','{"role":"user","content":"Question: In a library''s database, how many books came out before 1950?","calls":[],"call_id":null,"raw":null}');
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
INSERT INTO "pieces" VALUES('cdf05c617478feade7a7ea8a','{"role":"system","content":"You solve a task one step at a time.\n\nYour tools:\n- sql: Run one SQLite statement on the database, and see its result.\n    \"query\" (string)\n\nTo act, reply in this form and stop. You will get the result as an observation.\nThought: what you know so far, and what to do next\nAction: tool_name({\"argument\": value})\n\nWhen you know the answer, reply in this form:\nThought: how you know\nFinal Answer: the answer\n\nThe database is read-only. Its tables, with their first rows:\nmugs(colour TEXT, price INTEGER)\n  red | 4\n  blue | 6","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('f7d6415b8e85034941a09f9e','{"role":"assistant","content":"Thought: The year is in the table books, so I count its rows with year < 1950.\nAction: sql({\"query\": \"SELECT COUNT(*) FROM books WHERE year < 1950\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e02204fc4887e63489b00c94','{"role":"assistant","content":"Thought: 17 is the number of books. The question asks for that number, so I am done.\nFinal Answer: 17","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('949ac9c907e8dabb381856ba','{"role":"assistant","content":"Thought: The title and the genre are both in the table books, so I select genre where title = ''Night Ferry''.\nAction: sql({\"query\": \"SELECT genre FROM books WHERE title = ''Night Ferry''\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('cf4c40293c8a0e8d696ddf23','{"role":"assistant","content":"Thought: crime is the genre. The question asks for the genre, so I am done.\nFinal Answer: crime","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('19eca4e53230ef15b74c6d1e','{"role":"assistant","content":"Thought: The title is in the table books and the country is in the table authors, so I join them.\nAction: sql({\"query\": \"SELECT authors.country FROM books JOIN authors ON books.author = authors.id WHERE books.title = ''Salt Roads''\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('9ab64f376fd7d3dddd1abf95','{"role":"assistant","content":"Thought: The table books has no column author. Its column is author_id, so I fix the query.\nAction: sql({\"query\": \"SELECT authors.country FROM books JOIN authors ON books.author_id = authors.id WHERE books.title = ''Salt Roads''\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('c3bd84b67d9e72a499db96f3','{"role":"assistant","content":"Thought: Estonia is the author''s country. The question asks for that country, so I am done.\nFinal Answer: Estonia","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e7dccf26176c47684fe447a7','{"role":"user","content":"Question: What does the blue mug cost?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('11901ef001aad53e9007022c','{"role":"assistant","content":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})\nPredictions:\n1. If it gives 3, then answer.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('ad28bb4e1568a67cf08d40e4','{"role":"user","content":"Observation: count(*)\n2","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('55350bd82b53529fc5cae773','{"role":"assistant","content":"Thought: Count them.\nAction: sql({\"query\": \"SELECT count(*) FROM mugs\"})","calls":[],"call_id":null,"raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE strategies (
    name TEXT PRIMARY KEY,  -- the resolved string
    oracle INTEGER NOT NULL,
    privileges TEXT NOT NULL,  -- JSON list: what else it was told that a shipped agent would not know
    code TEXT NOT NULL,  -- a digest of the user's functions that it holds
    written TEXT  -- as the user wrote it
);
INSERT INTO "strategies" VALUES('react',0,'[]','','react');
INSERT INTO "strategies" VALUES('preact',0,'[]','','preact');
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('1','How many mugs are there?','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('2','What does the blue mug cost?','6','{}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('012aabe51b0a95c2f4982b99','5fa26cdce266ee58e353789a','98b644398b3f52e165f6d445');
INSERT INTO "threads" VALUES('09698c6ac7f31cd5c6019669','8f5d50c615557b406f9bb3ca','ad28bb4e1568a67cf08d40e4');
INSERT INTO "threads" VALUES('13a2018220c61605828384a1','e8ee5c970165b46fa37e6421','a68768d45ef95b83702b84c3');
INSERT INTO "threads" VALUES('1bd0efb20de665d2d1e7fc4b','745b3aee8f0d6e6a4569381c','cf4c40293c8a0e8d696ddf23');
INSERT INTO "threads" VALUES('1c3e5efb70b0bdcdfe20630e','b74649a461e99ca55fe38b9c','e7dccf26176c47684fe447a7');
INSERT INTO "threads" VALUES('1e56e31bc33f35cc8938c307','36997d5e6ac25e1598e79472','b15b7cc0e382091baee44910');
INSERT INTO "threads" VALUES('24ce6432c51a376e3d51b07f','012aabe51b0a95c2f4982b99','9ab64f376fd7d3dddd1abf95');
INSERT INTO "threads" VALUES('2de4d708b2a2d91080f535ed','dcd98569c4cbae25bff157bc','1be7312da754f5f9628d3b87');
INSERT INTO "threads" VALUES('2f6fbbfef6799a7802fe61bb','61b8af94d4ec4549b904005d','63e2db193f30ef1734f2bfa6');
INSERT INTO "threads" VALUES('36997d5e6ac25e1598e79472','aab2a065a180032704f3e818','f7d6415b8e85034941a09f9e');
INSERT INTO "threads" VALUES('36a261c0c137e2b277d75488','5bba4a1f8d87eacbad4f8d84','e4325ce4622764bc653236c7');
INSERT INTO "threads" VALUES('3c14e4ad2f222832681775d8',NULL,'6623cafd2533023731fded48');
INSERT INTO "threads" VALUES('40cb00e540489e6e5e93f3e4','a26ee2bee6f9927d5a51c4d0','fddf87f119dceae0a653cb32');
INSERT INTO "threads" VALUES('458df4cf8a8753e2676f74e3','2f6fbbfef6799a7802fe61bb','11901ef001aad53e9007022c');
INSERT INTO "threads" VALUES('48a42bddd581047dfd162207','1c3e5efb70b0bdcdfe20630e','55350bd82b53529fc5cae773');
INSERT INTO "threads" VALUES('51a589aaa2b89212173eb119','48a42bddd581047dfd162207','ad28bb4e1568a67cf08d40e4');
INSERT INTO "threads" VALUES('541fc06a0918242317286f15','24ce6432c51a376e3d51b07f','89a45281e06d9c39b476ec7e');
INSERT INTO "threads" VALUES('5bba4a1f8d87eacbad4f8d84','40cb00e540489e6e5e93f3e4','b15b7cc0e382091baee44910');
INSERT INTO "threads" VALUES('5fa26cdce266ee58e353789a','90e8bf64088c8766bbd911cb','19eca4e53230ef15b74c6d1e');
INSERT INTO "threads" VALUES('61b8af94d4ec4549b904005d','8955cac2fd117d0515220ae6','0a1333fef6083bb8fb5e73fa');
INSERT INTO "threads" VALUES('66ff5032674d8bb9cdef7e95','c783468c922c648b715839b6','949ac9c907e8dabb381856ba');
INSERT INTO "threads" VALUES('745b3aee8f0d6e6a4569381c','66ff5032674d8bb9cdef7e95','8c2c1bb7a702e67fdea55336');
INSERT INTO "threads" VALUES('7edbd25b5d7d019b9f8bc47c','9f496092e9676850a19013b8','0ceb3ed76fcf9a18b20995e4');
INSERT INTO "threads" VALUES('8955cac2fd117d0515220ae6','13a2018220c61605828384a1','89a45281e06d9c39b476ec7e');
INSERT INTO "threads" VALUES('8d587d6b319b0016bf936774','458df4cf8a8753e2676f74e3','ad28bb4e1568a67cf08d40e4');
INSERT INTO "threads" VALUES('8f5d50c615557b406f9bb3ca','e59777d09dd5ba5f255df5e4','55350bd82b53529fc5cae773');
INSERT INTO "threads" VALUES('90e8bf64088c8766bbd911cb','1bd0efb20de665d2d1e7fc4b','e9b5979fab40e370a562e778');
INSERT INTO "threads" VALUES('9d85c0ec6bbbd29d40ec929e',NULL,'cdf05c617478feade7a7ea8a');
INSERT INTO "threads" VALUES('9f496092e9676850a19013b8','2de4d708b2a2d91080f535ed','e9b5979fab40e370a562e778');
INSERT INTO "threads" VALUES('a1627ca6f1e6318f03b31cb7','1e56e31bc33f35cc8938c307','e02204fc4887e63489b00c94');
INSERT INTO "threads" VALUES('a1b6909961bedc5fb344c226','36a261c0c137e2b277d75488','aebe13d539db0d3df25bf98c');
INSERT INTO "threads" VALUES('a26ee2bee6f9927d5a51c4d0','3c14e4ad2f222832681775d8','fddb868ca612dbb337955691');
INSERT INTO "threads" VALUES('a5663c12f00b7e3512ca011c','61b8af94d4ec4549b904005d','e7dccf26176c47684fe447a7');
INSERT INTO "threads" VALUES('aab2a065a180032704f3e818','9d85c0ec6bbbd29d40ec929e','fddb868ca612dbb337955691');
INSERT INTO "threads" VALUES('b74649a461e99ca55fe38b9c','541fc06a0918242317286f15','c3bd84b67d9e72a499db96f3');
INSERT INTO "threads" VALUES('baa7bb287ffb2ff46d8ac5cd','cd16d3db099515b8c8ad8bb5','ad28bb4e1568a67cf08d40e4');
INSERT INTO "threads" VALUES('c783468c922c648b715839b6','a1627ca6f1e6318f03b31cb7','aebe13d539db0d3df25bf98c');
INSERT INTO "threads" VALUES('cd16d3db099515b8c8ad8bb5','a5663c12f00b7e3512ca011c','11901ef001aad53e9007022c');
INSERT INTO "threads" VALUES('d721c07b44d5d2f988687d68','a1b6909961bedc5fb344c226','01890a0502ab240fe2be0562');
INSERT INTO "threads" VALUES('dcd98569c4cbae25bff157bc','d721c07b44d5d2f988687d68','8c2c1bb7a702e67fdea55336');
INSERT INTO "threads" VALUES('e59777d09dd5ba5f255df5e4','b74649a461e99ca55fe38b9c','63e2db193f30ef1734f2bfa6');
INSERT INTO "threads" VALUES('e8ee5c970165b46fa37e6421','7edbd25b5d7d019b9f8bc47c','98b644398b3f52e165f6d445');
CREATE TABLE tool_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- a digest of the call and of how often the episode has made it
    call TEXT NOT NULL,
    result TEXT,  -- NULL from just before a write runs until it returns
    failed INTEGER,
    PRIMARY KEY (episode, key)
);
INSERT INTO "tool_calls" VALUES('7614eac720d6cd3df419096b','53e26a098c22a1b06068bf8e','sql({"query": "SELECT count(*) FROM mugs"})','count(*)
2',0);
INSERT INTO "tool_calls" VALUES('98ab5b6a1e1fdc4e81278478','53e26a098c22a1b06068bf8e','sql({"query": "SELECT count(*) FROM mugs"})','count(*)
2',0);
INSERT INTO "tool_calls" VALUES('274f5a0e9cc5d80cea06dbae','53e26a098c22a1b06068bf8e','sql({"query": "SELECT count(*) FROM mugs"})','count(*)
2',0);
INSERT INTO "tool_calls" VALUES('ade4a4e49e9ee83ca056b4f9','53e26a098c22a1b06068bf8e','sql({"query": "SELECT count(*) FROM mugs"})','count(*)
2',0);
CREATE TABLE traces (
    episode TEXT PRIMARY KEY,
    steps TEXT NOT NULL,  -- JSON list of Step
    last INTEGER NOT NULL,  -- the end of the chosen path
    events TEXT NOT NULL  -- JSON list of [kind, step id, detail], in order
);
INSERT INTO "traces" VALUES('7614eac720d6cd3df419096b','[{"kind":"task","text":"How many mugs are there?"},{"kind":"step","thought":"Count them.","calls":[{"tool":"sql","args":{"query":"SELECT count(*) FROM mugs"},"id":"call_1_0","observation":"count(*)\n2"}],"predictions":[{"outcome":"it gives 3","plan":"answer"}],"surprise":true,"id":1,"parent":0,"depth":1,"model_calls":["4b355ae23607dc3db8df3ebb-1"]},{"kind":"answer","thought":"That is all.","answer":"2","verdict":0,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["948bdfcd8f08f64568f01262-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "4b355ae23607dc3db8df3ebb-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "948bdfcd8f08f64568f01262-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('ade4a4e49e9ee83ca056b4f9','[{"kind":"task","text":"How many mugs are there?"},{"kind":"step","thought":"Count them.","calls":[{"tool":"sql","args":{"query":"SELECT count(*) FROM mugs"},"id":"call_1_0","observation":"count(*)\n2"}],"id":1,"parent":0,"depth":1,"model_calls":["e5fd2f15ef02ac26ca60a6b4-1"]},{"kind":"answer","thought":"That is all.","answer":"2","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["324f2e17bf383e7802272108-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "e5fd2f15ef02ac26ca60a6b4-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "324f2e17bf383e7802272108-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('274f5a0e9cc5d80cea06dbae','[{"kind":"task","text":"What does the blue mug cost?"},{"kind":"step","thought":"Count them.","calls":[{"tool":"sql","args":{"query":"SELECT count(*) FROM mugs"},"id":"call_1_0","observation":"count(*)\n2"}],"predictions":[{"outcome":"it gives 3","plan":"answer"}],"surprise":true,"id":1,"parent":0,"depth":1,"model_calls":["2a36deeac6f9c7939030910c-1"]},{"kind":"answer","thought":"That is all.","answer":"2","verdict":0,"ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["72f802226370e55beba8ebd3-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "2a36deeac6f9c7939030910c-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "72f802226370e55beba8ebd3-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('98ab5b6a1e1fdc4e81278478','[{"kind":"task","text":"What does the blue mug cost?"},{"kind":"step","thought":"Count them.","calls":[{"tool":"sql","args":{"query":"SELECT count(*) FROM mugs"},"id":"call_1_0","observation":"count(*)\n2"}],"id":1,"parent":0,"depth":1,"model_calls":["8b526142052e93ca7ef5617e-1"]},{"kind":"answer","thought":"That is all.","answer":"2","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["a5cc6e524afb19e40072f144-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "8b526142052e93ca7ef5617e-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "a5cc6e524afb19e40072f144-1"], ["step_added", 2, null]]');
COMMIT;
