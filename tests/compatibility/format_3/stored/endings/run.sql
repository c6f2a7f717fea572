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
INSERT INTO "episodes" VALUES('acfae8bd8a3de383b61eda32','act','guess',0,'answered',0.0,'5','5',NULL,NULL,NULL,0,1,211,3,0,NULL,4.22969199996714451117e-03,0,0,'act','Wrong answer: answered "5", expected "2".',NULL);
INSERT INTO "episodes" VALUES('453a06c7f65bddac23c94fb9','act','solved',0,'answered',1.0,'2','2',NULL,NULL,NULL,0,2,428,5,0,NULL,5.96288620000677838106e-02,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('7c1a3cc644012faca6a98043','act','wrong',0,'answered',0.0,'3','3',NULL,NULL,NULL,0,2,428,5,0,NULL,4.63807419999966441537e-02,0,0,'act','Wrong answer: answered "3", expected "2".',NULL);
INSERT INTO "episodes" VALUES('19de799e823273b14f082f69','act','wrong again',0,'answered',0.0,'4','4',NULL,NULL,NULL,0,2,430,5,0,NULL,4.39702759999818226788e-02,0,0,'act','Wrong answer: answered "4", expected "2".',NULL);
INSERT INTO "episodes" VALUES('16342a0ae7e061c6859df857','act','unsure',0,'answered',0.0,'2 or 3','2, 3',NULL,NULL,NULL,0,2,428,7,0,NULL,4.15117469999586319318e-02,1,0,'act','Unsure: answered "2 or 3", expected "2".',NULL);
INSERT INTO "episodes" VALUES('772af1625930408524f5711a','act','lone tool error',0,'answered',0.0,'8','8',NULL,NULL,NULL,1,2,433,5,0,NULL,2.91747459999669445096e-02,0,0,'act','Wrong answer: answered "8", expected "2".',NULL);
INSERT INTO "episodes" VALUES('57ef961fa2dbe84e5a6b102e','act','tool error again',0,'answered',0.0,'7','7',NULL,NULL,NULL,1,2,436,5,0,NULL,3.67626590000327269081e-02,0,0,'act','Wrong answer: answered "7", expected "2".',NULL);
INSERT INTO "episodes" VALUES('0cc950af3d4fcad3301ab434','act','tool error',0,'answered',0.0,'6','6',NULL,NULL,NULL,1,2,434,5,0,NULL,3.60920690000057220458e-02,0,0,'act','Wrong answer: answered "6", expected "2".',NULL);
INSERT INTO "episodes" VALUES('3529bc8219218a2c951f8b98','act','babble',0,'unreadable',0.0,NULL,NULL,'The model''s replies could not be used.',NULL,NULL,0,4,1042,8,0,NULL,0.022155491000035,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('f8f90a523ee1e99db3d3213f','act','too long',0,'context_overflow',0.0,NULL,NULL,'The task is too long for the model, even alone. The prompt is too long.',NULL,NULL,0,0,0,0,0,0.0,2.81248700002834084443e-03,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('140a7c2ca446c52f3f2717ec','act','empty',0,'answered',0.0,'9','9',NULL,NULL,NULL,0,2,427,5,0,NULL,9.09144480000350085902e-02,0,0,'act','Wrong answer: answered "9", expected "2".',NULL);
INSERT INTO "episodes" VALUES('0b9d2a41177d272bf69c3b0c','act','too dear',0,'token_limit',0.0,NULL,NULL,'The limit of 100,000 tokens was reached.',NULL,NULL,0,1,1000000,0,0,NULL,9.48952889999645776697e-02,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('74739068615c6172c06438bb','act','approver fails',0,'error',0.0,NULL,NULL,'The approve function failed, so pay({"euros": 13}) did not run: RuntimeError: The approver is away.',NULL,NULL,0,1,212,2,0,NULL,7.60461109999823747784e-02,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('c717bfb76011d63d10ae147b','act','loop',0,'loop',0.0,NULL,NULL,'The model kept repeating the same action.',NULL,NULL,0,4,931,8,0,NULL,2.64643696999996791419e-01,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('bf5a50669da8d2a995ed213b','act','endless',0,'answered',0.0,'10','10',NULL,NULL,'The conversation was stopped at its limit of turns (2).',0,4,878,10,0,NULL,7.01079900001104761031e-02,0,0,'act','Wrong answer: answered "10", expected "2".',NULL);
INSERT INTO "episodes" VALUES('4625175b06bfa18c8c60a6c5','act','wanders',0,'step_limit',0.0,NULL,NULL,'The limit of 5 steps was reached.',NULL,NULL,0,5,1115,10,0,NULL,2.4664577999999437452e-01,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('c54d954ddc34778f0e9669b8','act','missing write',0,'answered',0.0,'2',NULL,NULL,NULL,NULL,0,2,430,5,0,NULL,1.95774349999737751204e-02,0,0,'act','Missing write: cancel({"order": 1}).',NULL);
INSERT INTO "episodes" VALUES('44afd47f6eefd919e5f95e98','act','claimed write',0,'answered',0.0,'2',NULL,NULL,NULL,NULL,0,1,212,3,0,NULL,8.66558099994563235668e-03,0,0,'act','Missing write: cancel({"order": 1}).',NULL);
INSERT INTO "episodes" VALUES('d43f2270511d037612138f49','act','right write',0,'answered',1.0,'2','2',NULL,NULL,NULL,0,2,429,5,0,NULL,3.74151739999888377496e-02,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('a761dcef662a2b23049cd03f','act','right write, wrong answer',0,'answered',0.0,'11','11',NULL,NULL,NULL,0,2,433,5,0,NULL,4.72851920000039172009e-02,0,0,'act','Wrong answer: answered "11", expected "2".',NULL);
INSERT INTO "episodes" VALUES('55216cfb056019b2c3797833','act','wrong write',0,'answered',0.0,'2',NULL,NULL,NULL,NULL,0,2,429,5,0,NULL,4.61966469999879336683e-02,0,0,'act','Missing write: cancel({"order": 1}). Extra write: cancel({"order": 2}).',NULL);
INSERT INTO "episodes" VALUES('cd1f027f15a0e34a2139382c','act','extra write',0,'answered',0.0,'2',NULL,NULL,NULL,NULL,0,3,651,7,0,NULL,2.89048829999956069514e-02,0,0,'act','Extra write: cancel({"order": 2}).',NULL);
INSERT INTO "episodes" VALUES('454f2f6d83974f6c7f554872','act','wrong state',0,'answered',0.0,'2',NULL,NULL,NULL,NULL,0,3,651,7,0,NULL,2.01309199999286647653e-02,0,0,'act','Wrong state: found 2 as 0, expected 1 as 0. The order of the writes may matter, or the state may hold a time or a random id.',NULL);
INSERT INTO "episodes" VALUES('fcdc97f9224febc054fa11e6','act','outage',0,'service_error',0.0,NULL,NULL,'The service is down.',NULL,NULL,0,0,0,0,0,0.0,1.16980500001773179974e-03,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('6eb0efe332727373741a3341','act','filtered',0,'service_error',0.0,NULL,NULL,'It was filtered.',NULL,NULL,0,0,0,0,0,0.0,6.4797700008512038039e-04,0,1,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('09f167486777e0e80b56b00b','act','diverged',0,'error',0.0,NULL,NULL,'This episode had already run pay({"euros": 5}), and its replay now differs from the record, so it was stopped before it could write again. Something that the model is shown has changed. Undo that, or check what was written and choose a new --out.',NULL,NULL,0,1,211,2,0,NULL,5.00981500010766467312e-03,0,0,'act',NULL,NULL);
INSERT INTO "episodes" VALUES('17592fe9896989fb20459bad','act','declined',0,'service_error',0.0,NULL,NULL,'The service is down.',NULL,NULL,1,2,426,4,0,NULL,0.00670404499999222,0,0,'act',NULL,NULL);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "facts" VALUES('agent files','{"act": "# Pass model to Agent.from_file, since a file cannot hold that.\nversion: 1\nstrategy: act\ntools:\n- ../shop.py:find\n- ../shop.py:pay\nmake_tools: ../shop.py:make_tools\nstate: ../shop.py:state\napprove: ../shop.py:approve\nmax_steps: 5\nmax_tokens: 100000\nneeds:\n- model\n"}');
INSERT INTO "facts" VALUES('setup','{"benchmark": null, "environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "judge": null, "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": 5, "max_tokens": 100000, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "scorer": "auto", "seed": 0, "state": "state (source 755dcb64)", "tool calls": "auto", "tools": {"cancel": {"code": "cancel (source 61780a80)", "parameters": ["order"], "read-only": false}, "cancellations": {"code": "cancellations (source 9e526027)", "parameters": [], "read-only": true}, "clock": {"code": "clock (source 301cd128)", "parameters": [], "read-only": true}, "find": {"code": "find (source 264fd74c)", "parameters": ["key"], "read-only": true}, "pay": {"code": "pay (source 29e886df)", "parameters": ["euros"], "read-only": false}}}');
INSERT INTO "facts" VALUES('details','{"the list of arguments bound to the scorer auto": ""}');
INSERT INTO "facts" VALUES('conversation','{"max turns": 2}');
INSERT INTO "facts" VALUES('repeats','1');
INSERT INTO "facts" VALUES('latest','["act"]');
INSERT INTO "facts" VALUES('do nothing','{"right write": 0.0, "right write, wrong answer": 0.0, "missing write": 0.0, "claimed write": 0.0, "wrong write": 0.0, "extra write": 0.0, "wrong state": 0.0}');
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
INSERT INTO "model_calls" VALUES('453a06c7f65bddac23c94fb9','a91bf4b3b0fae88930aff608-1','b930c4ffe8f48c26b9aeb371','1808d7b6f4c189dc224b76dd',NULL,213,'{"text":"Action: find(''x'')","usage":{"calls":1,"input_tokens":211,"output_tokens":2},"seconds":0.0002197180000393928,"key":"a91bf4b3b0fae88930aff608-1"}');
INSERT INTO "model_calls" VALUES('7c1a3cc644012faca6a98043','e881ae98e90bcea7cdbd6198-1','966f6a8fababad44bf4f082a','1808d7b6f4c189dc224b76dd',NULL,213,'{"text":"Action: find(''x'')","usage":{"calls":1,"input_tokens":211,"output_tokens":2},"seconds":0.00012942300008944585,"key":"e881ae98e90bcea7cdbd6198-1"}');
INSERT INTO "model_calls" VALUES('19de799e823273b14f082f69','8465d773f0c6af13fb7c8145-1','ddacb86a91c9899b52f97fcc','1808d7b6f4c189dc224b76dd',NULL,214,'{"text":"Action: find(''x'')","usage":{"calls":1,"input_tokens":212,"output_tokens":2},"seconds":0.00018992299999354145,"key":"8465d773f0c6af13fb7c8145-1"}');
INSERT INTO "model_calls" VALUES('acfae8bd8a3de383b61eda32','3e0bc67672f872dd1c830019-1','8dcb64cf34e7986affa9ab7b','1808d7b6f4c189dc224b76dd',NULL,214,'{"text":"Final Answer: 5","usage":{"calls":1,"input_tokens":211,"output_tokens":3},"seconds":0.0016064180000512351,"key":"3e0bc67672f872dd1c830019-1"}');
INSERT INTO "model_calls" VALUES('16342a0ae7e061c6859df857','710012e12f9624d81306755a-1','3d08346e83316492bd0b4058','1808d7b6f4c189dc224b76dd',NULL,213,'{"text":"Action: find(''x'')","usage":{"calls":1,"input_tokens":211,"output_tokens":2},"seconds":0.00015287799999441631,"key":"710012e12f9624d81306755a-1"}');
INSERT INTO "model_calls" VALUES('0cc950af3d4fcad3301ab434','c6f418835c9d4c95da7b3c9d-1','d135bbfe5660a886448f47ae','1808d7b6f4c189dc224b76dd',NULL,214,'{"text":"Action: find(''A-17'')","usage":{"calls":1,"input_tokens":212,"output_tokens":2},"seconds":0.00015528200003700476,"key":"c6f418835c9d4c95da7b3c9d-1"}');
INSERT INTO "model_calls" VALUES('57ef961fa2dbe84e5a6b102e','f96902a9ff22628abee7b5d8-1','c00542cd915da2f6361df0fd','1808d7b6f4c189dc224b76dd',NULL,215,'{"text":"Action: find(''A-2044'')","usage":{"calls":1,"input_tokens":213,"output_tokens":2},"seconds":0.001554919999989579,"key":"f96902a9ff22628abee7b5d8-1"}');
INSERT INTO "model_calls" VALUES('772af1625930408524f5711a','336c61e80151ae21dd7e1df2-1','1df0b3881c322188fe8d70cc','1808d7b6f4c189dc224b76dd',NULL,215,'{"text":"Action: find(''locked'')","usage":{"calls":1,"input_tokens":213,"output_tokens":2},"seconds":0.00012462600000162638,"key":"336c61e80151ae21dd7e1df2-1"}');
INSERT INTO "model_calls" VALUES('453a06c7f65bddac23c94fb9','de874629fbaf619063ae6f97-1','abeddce5d8bf0dad2041faf9','1808d7b6f4c189dc224b76dd',NULL,220,'{"text":"Final Answer: 2","usage":{"calls":1,"input_tokens":217,"output_tokens":3},"seconds":0.00010075000000142609,"key":"de874629fbaf619063ae6f97-1"}');
INSERT INTO "model_calls" VALUES('7c1a3cc644012faca6a98043','5f1655dfc68b82d5b89df4ef-1','1884d1795752522266dbccab','1808d7b6f4c189dc224b76dd',NULL,220,'{"text":"Final Answer: 3","usage":{"calls":1,"input_tokens":217,"output_tokens":3},"seconds":0.00008840199996029696,"key":"5f1655dfc68b82d5b89df4ef-1"}');
INSERT INTO "model_calls" VALUES('19de799e823273b14f082f69','db996ed4d1a24e8073c3ab62-1','dfd8188a73fe6f7565ba3a88','1808d7b6f4c189dc224b76dd',NULL,221,'{"text":"Final Answer: 4","usage":{"calls":1,"input_tokens":218,"output_tokens":3},"seconds":0.00010286299993822468,"key":"db996ed4d1a24e8073c3ab62-1"}');
INSERT INTO "model_calls" VALUES('16342a0ae7e061c6859df857','e809fdb75106e88192822d2d-1','3eee82752e940ea1b439ab5f','1808d7b6f4c189dc224b76dd',NULL,222,'{"text":"Final Answer: 2 or 3","usage":{"calls":1,"input_tokens":217,"output_tokens":5},"seconds":0.0001384959999768398,"key":"e809fdb75106e88192822d2d-1"}');
INSERT INTO "model_calls" VALUES('0cc950af3d4fcad3301ab434','1773655f134dc6dd609be261-1','e5c4aa9b8145fafe242d25b6','1808d7b6f4c189dc224b76dd',NULL,225,'{"text":"Final Answer: 6","usage":{"calls":1,"input_tokens":222,"output_tokens":3},"seconds":0.00015215700000226207,"key":"1773655f134dc6dd609be261-1"}');
INSERT INTO "model_calls" VALUES('57ef961fa2dbe84e5a6b102e','c4c3182e9fed3fd72d8cd57f-1','fb6421b8630e62fd66beef20','1808d7b6f4c189dc224b76dd',NULL,226,'{"text":"Final Answer: 7","usage":{"calls":1,"input_tokens":223,"output_tokens":3},"seconds":0.00012592699999913748,"key":"c4c3182e9fed3fd72d8cd57f-1"}');
INSERT INTO "model_calls" VALUES('772af1625930408524f5711a','b224c5a9d4edadcda0038b28-1','a8de425c4603aefc5e8bbd45','1808d7b6f4c189dc224b76dd',NULL,223,'{"text":"Final Answer: 8","usage":{"calls":1,"input_tokens":220,"output_tokens":3},"seconds":0.0001071599999704631,"key":"b224c5a9d4edadcda0038b28-1"}');
INSERT INTO "model_calls" VALUES('140a7c2ca446c52f3f2717ec','fe4c31f30108d3d6004ee784-1','72101a021e5276db32e72741','1808d7b6f4c189dc224b76dd',NULL,213,'{"text":"Action: find(''nothing'')","usage":{"calls":1,"input_tokens":211,"output_tokens":2},"seconds":0.00014662899991435552,"key":"fe4c31f30108d3d6004ee784-1"}');
INSERT INTO "model_calls" VALUES('c717bfb76011d63d10ae147b','e61adbcdf79f85e098eae777-1','e31e7d0a51d0bcbb1c1f7c64','1808d7b6f4c189dc224b76dd',NULL,213,'{"text":"Action: find(''x'')","usage":{"calls":1,"input_tokens":211,"output_tokens":2},"seconds":0.00016747000006489543,"key":"e61adbcdf79f85e098eae777-1"}');
INSERT INTO "model_calls" VALUES('140a7c2ca446c52f3f2717ec','c0e21545b8d5f07efb2cd03c-1','b8175284fb83df63e5bdbcc2','1808d7b6f4c189dc224b76dd',NULL,219,'{"text":"Final Answer: 9","usage":{"calls":1,"input_tokens":216,"output_tokens":3},"seconds":0.00015004399995177664,"key":"c0e21545b8d5f07efb2cd03c-1"}');
INSERT INTO "model_calls" VALUES('3529bc8219218a2c951f8b98','ba1d8a89c868732d4aef1861-1','c464e0497d20f5aac3786186','1808d7b6f4c189dc224b76dd',NULL,213,'{"text":"Action: fly()","usage":{"calls":1,"input_tokens":211,"output_tokens":2},"seconds":0.0001379960000349456,"key":"ba1d8a89c868732d4aef1861-1"}');
INSERT INTO "model_calls" VALUES('3529bc8219218a2c951f8b98','cddfc66ab6859cb091a219e1-1','3591e090321032f090c168c6','1808d7b6f4c189dc224b76dd',NULL,246,'{"text":"Action: fly()","usage":{"calls":1,"input_tokens":244,"output_tokens":2},"seconds":0.00039957700005288643,"key":"cddfc66ab6859cb091a219e1-1"}');
INSERT INTO "model_calls" VALUES('3529bc8219218a2c951f8b98','22715a81b104881923746997-1','c8733a4aa610a9d8780e4fb7','1808d7b6f4c189dc224b76dd',NULL,279,'{"text":"Action: fly()","usage":{"calls":1,"input_tokens":277,"output_tokens":2},"seconds":0.00015380999991521094,"key":"22715a81b104881923746997-1"}');
INSERT INTO "model_calls" VALUES('3529bc8219218a2c951f8b98','14c3ab542614eda2e8a45411-1','5536c757a1678667b7c8e8b2','1808d7b6f4c189dc224b76dd',NULL,312,'{"text":"Action: fly()","usage":{"calls":1,"input_tokens":310,"output_tokens":2},"seconds":0.00011086599999998725,"key":"14c3ab542614eda2e8a45411-1"}');
INSERT INTO "model_calls" VALUES('4625175b06bfa18c8c60a6c5','3cacba3618fbf5fece5c82ad-1','d58799f7b4de8a66350bf017','1808d7b6f4c189dc224b76dd',NULL,213,'{"text":"Action: find(''a'')","usage":{"calls":1,"input_tokens":211,"output_tokens":2},"seconds":0.0002192769999282973,"key":"3cacba3618fbf5fece5c82ad-1"}');
INSERT INTO "model_calls" VALUES('0b9d2a41177d272bf69c3b0c','61c0663eb9d5586e172c29e4-1','e6d26d6e3f0451d937696790','1808d7b6f4c189dc224b76dd',NULL,1000000,'{"text":"Action: find(\"x\")","usage":{"calls":1,"input_tokens":1000000},"seconds":0.00011289799999758543,"key":"61c0663eb9d5586e172c29e4-1"}');
INSERT INTO "model_calls" VALUES('74739068615c6172c06438bb','7905ce53eab135eefb8bd0d2-1','abed8748aaa702f2e157a673','1808d7b6f4c189dc224b76dd',NULL,214,'{"text":"Action: pay(13)","usage":{"calls":1,"input_tokens":212,"output_tokens":2},"seconds":0.0003391559999954552,"key":"7905ce53eab135eefb8bd0d2-1"}');
INSERT INTO "model_calls" VALUES('c717bfb76011d63d10ae147b','f6e980a78fca5e448e016a20-1','17fa6ba6ff3d232e788483ab','1808d7b6f4c189dc224b76dd',NULL,219,'{"text":"Action: find(''x'')","usage":{"calls":1,"input_tokens":217,"output_tokens":2},"seconds":0.00016412500008300412,"key":"f6e980a78fca5e448e016a20-1"}');
INSERT INTO "model_calls" VALUES('4625175b06bfa18c8c60a6c5','4467d2bfe336c77d5bba1bb3-1','3fb4b154dcc5132c61c674dc','1808d7b6f4c189dc224b76dd',NULL,219,'{"text":"Action: find(''b'')","usage":{"calls":1,"input_tokens":217,"output_tokens":2},"seconds":0.00019456000006812246,"key":"4467d2bfe336c77d5bba1bb3-1"}');
INSERT INTO "model_calls" VALUES('09f167486777e0e80b56b00b','5cef505a016aa5b0fb9ea4a4-1','1ebe27d355cf9604055436f6','1808d7b6f4c189dc224b76dd',NULL,213,'{"text":"Action: clock()","usage":{"calls":1,"input_tokens":211,"output_tokens":2},"seconds":0.00013726400004543393,"key":"5cef505a016aa5b0fb9ea4a4-1"}');
INSERT INTO "model_calls" VALUES('c717bfb76011d63d10ae147b','e6665d3e3f93c5d335461ca5-1','2ae1153954742f2a6fa9e97f','1808d7b6f4c189dc224b76dd',NULL,242,'{"text":"Action: find(''x'')","usage":{"calls":1,"input_tokens":240,"output_tokens":2},"seconds":0.0015902330000017173,"key":"e6665d3e3f93c5d335461ca5-1"}');
INSERT INTO "model_calls" VALUES('17592fe9896989fb20459bad','b4cbd7160a2c7b1c7b57e9bc-1','600397facde49606df851195','1808d7b6f4c189dc224b76dd',NULL,213,'{"text":"Action: clock()","usage":{"calls":1,"input_tokens":211,"output_tokens":2},"seconds":0.00013181700001041463,"key":"b4cbd7160a2c7b1c7b57e9bc-1"}');
INSERT INTO "model_calls" VALUES('4625175b06bfa18c8c60a6c5','853f04711c0cfd2b792e7c6c-1','58e174ed8983d9cbddb71f53','1808d7b6f4c189dc224b76dd',NULL,225,'{"text":"Action: find(''c'')","usage":{"calls":1,"input_tokens":223,"output_tokens":2},"seconds":0.00015734500004782603,"key":"853f04711c0cfd2b792e7c6c-1"}');
INSERT INTO "model_calls" VALUES('bf5a50669da8d2a995ed213b','d6261362f5e5965e16f7f091-1','be0c5222eda808341336ef75','1808d7b6f4c189dc224b76dd',NULL,213,'{"text":"Action: find(''x'')","usage":{"calls":1,"input_tokens":211,"output_tokens":2},"seconds":0.0002261270000190052,"key":"d6261362f5e5965e16f7f091-1"}');
INSERT INTO "model_calls" VALUES('09f167486777e0e80b56b00b','30208302a9af3809a8b91d11-1','da4d26faf5bbb5ba365dd94a','1808d7b6f4c189dc224b76dd',NULL,217,'{"text":"Action: pay(5)","usage":{"calls":1,"input_tokens":215,"output_tokens":2},"seconds":0.00013793599998734862,"key":"30208302a9af3809a8b91d11-1"}');
INSERT INTO "model_calls" VALUES('c717bfb76011d63d10ae147b','06809d4a3baf1de952769366-1','8302129c18e69e2554513f4a','1808d7b6f4c189dc224b76dd',NULL,265,'{"text":"Action: find(''x'')","usage":{"calls":1,"input_tokens":263,"output_tokens":2},"seconds":0.00014151099992432137,"key":"06809d4a3baf1de952769366-1"}');
INSERT INTO "model_calls" VALUES('17592fe9896989fb20459bad','c10844efac6e1a208d121245-1','522e9df1ed3445003cd53d72','1808d7b6f4c189dc224b76dd',NULL,217,'{"text":"Action: pay(500)","usage":{"calls":1,"input_tokens":215,"output_tokens":2},"seconds":0.00009672499993484962,"key":"c10844efac6e1a208d121245-1"}');
INSERT INTO "model_calls" VALUES('4625175b06bfa18c8c60a6c5','1d12bd135938fa5e1d41effd-1','05136b41956ba0882017ba8f','1808d7b6f4c189dc224b76dd',NULL,231,'{"text":"Action: find(''d'')","usage":{"calls":1,"input_tokens":229,"output_tokens":2},"seconds":0.00012423500004388188,"key":"1d12bd135938fa5e1d41effd-1"}');
INSERT INTO "model_calls" VALUES('bf5a50669da8d2a995ed213b','58296353763dd546c17ad40c-1','1c503e1516611f861a7698da','1808d7b6f4c189dc224b76dd',NULL,220,'{"text":"Final Answer: 10","usage":{"calls":1,"input_tokens":217,"output_tokens":3},"seconds":0.00010244199995668168,"key":"58296353763dd546c17ad40c-1"}');
INSERT INTO "model_calls" VALUES('bf5a50669da8d2a995ed213b','ed2f3561cbe44aa7fa9bf213-1','bfcf1631c4b0000eea7ed063','1808d7b6f4c189dc224b76dd',NULL,224,'{"text":"Action: find(''x'')","usage":{"calls":1,"input_tokens":222,"output_tokens":2},"seconds":0.00011642399999800546,"key":"ed2f3561cbe44aa7fa9bf213-1"}');
INSERT INTO "model_calls" VALUES('4625175b06bfa18c8c60a6c5','6e19cdde7b21919189e2c5e9-1','38e3cb266f3f3aabe95668e4','1808d7b6f4c189dc224b76dd',NULL,237,'{"text":"Action: find(''e'')","usage":{"calls":1,"input_tokens":235,"output_tokens":2},"seconds":0.00013660399997661443,"key":"6e19cdde7b21919189e2c5e9-1"}');
INSERT INTO "model_calls" VALUES('bf5a50669da8d2a995ed213b','1712235d5651af516c1b583b-1','4e604be736f1d24f4f345874','1808d7b6f4c189dc224b76dd',NULL,231,'{"text":"Final Answer: 10","usage":{"calls":1,"input_tokens":228,"output_tokens":3},"seconds":0.00018282300004557328,"key":"1712235d5651af516c1b583b-1"}');
INSERT INTO "model_calls" VALUES('a761dcef662a2b23049cd03f','1b77d6fc30c4f8a2dd1f85ef-1','b66288243636999f58b379df','1808d7b6f4c189dc224b76dd',NULL,216,'{"text":"Action: cancel(1)","usage":{"calls":1,"input_tokens":214,"output_tokens":2},"seconds":0.00011362999998709711,"key":"1b77d6fc30c4f8a2dd1f85ef-1"}');
INSERT INTO "model_calls" VALUES('c54d954ddc34778f0e9669b8','9481578a6af8da730dea94d8-1','de7c53bc584c953d55d3ad69','1808d7b6f4c189dc224b76dd',NULL,214,'{"text":"Action: find(''x'')","usage":{"calls":1,"input_tokens":212,"output_tokens":2},"seconds":0.00011855700006435654,"key":"9481578a6af8da730dea94d8-1"}');
INSERT INTO "model_calls" VALUES('d43f2270511d037612138f49','6d499cad1a4ad24f6046d1c1-1','8bd8a948499fc7d6c2cd73d0','1808d7b6f4c189dc224b76dd',NULL,214,'{"text":"Action: cancel(1)","usage":{"calls":1,"input_tokens":212,"output_tokens":2},"seconds":0.00011325900004521827,"key":"6d499cad1a4ad24f6046d1c1-1"}');
INSERT INTO "model_calls" VALUES('c54d954ddc34778f0e9669b8','dbe400e24d12f276f2697f54-1','be3f45d6b73c3b2c080fefbc','1808d7b6f4c189dc224b76dd',NULL,221,'{"text":"Final Answer: 2","usage":{"calls":1,"input_tokens":218,"output_tokens":3},"seconds":0.0001266389999727835,"key":"dbe400e24d12f276f2697f54-1"}');
INSERT INTO "model_calls" VALUES('44afd47f6eefd919e5f95e98','c6c9fc7b6421c287e489fce5-1','b15da02ba8c459ed70363710','1808d7b6f4c189dc224b76dd',NULL,215,'{"text":"Final Answer: 2","usage":{"calls":1,"input_tokens":212,"output_tokens":3},"seconds":0.00010852200000499579,"key":"c6c9fc7b6421c287e489fce5-1"}');
INSERT INTO "model_calls" VALUES('a761dcef662a2b23049cd03f','5e50fd7944ac993291ef150e-1','65d902dbcf8ddc64ad24ff56','1808d7b6f4c189dc224b76dd',NULL,222,'{"text":"Final Answer: 11","usage":{"calls":1,"input_tokens":219,"output_tokens":3},"seconds":0.00011865700002999802,"key":"5e50fd7944ac993291ef150e-1"}');
INSERT INTO "model_calls" VALUES('d43f2270511d037612138f49','2578fd1abcd3e1794461438c-1','2999b7b22f59873ca2149d81','1808d7b6f4c189dc224b76dd',NULL,220,'{"text":"Final Answer: 2","usage":{"calls":1,"input_tokens":217,"output_tokens":3},"seconds":0.00009037500001340959,"key":"2578fd1abcd3e1794461438c-1"}');
INSERT INTO "model_calls" VALUES('55216cfb056019b2c3797833','2a4c8fe07872ab0f4cc2c858-1','7fb9759885246ea8e04ead7d','1808d7b6f4c189dc224b76dd',NULL,214,'{"text":"Action: cancel(2)","usage":{"calls":1,"input_tokens":212,"output_tokens":2},"seconds":0.00010220299998309201,"key":"2a4c8fe07872ab0f4cc2c858-1"}');
INSERT INTO "model_calls" VALUES('cd1f027f15a0e34a2139382c','9ac833deffa3fc201a1c96be-1','33328ccf554b56467f9dbd2e','1808d7b6f4c189dc224b76dd',NULL,214,'{"text":"Action: cancel(1)","usage":{"calls":1,"input_tokens":212,"output_tokens":2},"seconds":0.00011741499997697247,"key":"9ac833deffa3fc201a1c96be-1"}');
INSERT INTO "model_calls" VALUES('454f2f6d83974f6c7f554872','55f382064a375e29073d22da-1','ff73bf36eef750798f2c771c','1808d7b6f4c189dc224b76dd',NULL,214,'{"text":"Action: cancel(2)","usage":{"calls":1,"input_tokens":212,"output_tokens":2},"seconds":0.00017222700000729674,"key":"55f382064a375e29073d22da-1"}');
INSERT INTO "model_calls" VALUES('55216cfb056019b2c3797833','d8c63113be4eff20fec599ae-1','1409cf24a3f14e8e8f05042d','1808d7b6f4c189dc224b76dd',NULL,220,'{"text":"Final Answer: 2","usage":{"calls":1,"input_tokens":217,"output_tokens":3},"seconds":0.00016956399997525295,"key":"d8c63113be4eff20fec599ae-1"}');
INSERT INTO "model_calls" VALUES('cd1f027f15a0e34a2139382c','e695ffacefc768a8585678e8-1','34e9a3e5d28e1dfcfe8c434a','1808d7b6f4c189dc224b76dd',NULL,219,'{"text":"Action: cancel(2)","usage":{"calls":1,"input_tokens":217,"output_tokens":2},"seconds":0.00010702899999159854,"key":"e695ffacefc768a8585678e8-1"}');
INSERT INTO "model_calls" VALUES('454f2f6d83974f6c7f554872','458be69d69f9364d33454cda-1','378f86c23544c942e1ed5bc8','1808d7b6f4c189dc224b76dd',NULL,219,'{"text":"Action: cancel(1)","usage":{"calls":1,"input_tokens":217,"output_tokens":2},"seconds":0.00009707499998512503,"key":"458be69d69f9364d33454cda-1"}');
INSERT INTO "model_calls" VALUES('cd1f027f15a0e34a2139382c','398bd682b15c874afd158344-1','5c4e57bf9a20f8df3ae7d9f9','1808d7b6f4c189dc224b76dd',NULL,225,'{"text":"Final Answer: 2","usage":{"calls":1,"input_tokens":222,"output_tokens":3},"seconds":0.0000998889998982122,"key":"398bd682b15c874afd158344-1"}');
INSERT INTO "model_calls" VALUES('454f2f6d83974f6c7f554872','6ac93cea14fb4770a500a258-1','7070060a5f669e992692f670','1808d7b6f4c189dc224b76dd',NULL,225,'{"text":"Final Answer: 2","usage":{"calls":1,"input_tokens":222,"output_tokens":3},"seconds":0.00009984899998016772,"key":"6ac93cea14fb4770a500a258-1"}');
INSERT INTO "model_calls" VALUES('17592fe9896989fb20459bad','45cdb4a42359b1cac092cfcb-1','69830b32915d7a2f52593275','1808d7b6f4c189dc224b76dd',NULL,217,'{"text":"Action: pay(500)","usage":{"calls":1,"input_tokens":215,"output_tokens":2},"seconds":0.00011560300004020974,"key":"45cdb4a42359b1cac092cfcb-1"}');
CREATE TABLE pieces (digest TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "pieces" VALUES('ef5aeb8d7fbc8c6f6fe87af0','{"instructions": "", "examples": []}');
INSERT INTO "pieces" VALUES('d7aa5d22fb9afdc38029f4b1','{"role":"system","content":"You solve a task one step at a time.\n\nYour tools:\n- find: Find an order.\n    \"key\" (string)\n- pay: Pay a customer.\n    \"euros\" (integer)\n- cancel: Cancel an order.\n    \"order\" (integer)\n- cancellations: List the cancelled orders.\n- clock: Tell the time.\n\nTo act, reply in this form and stop. You will get the result as an observation.\nAction: tool_name({\"argument\": value})\n\nWhen you know the answer, reply in this form:\nFinal Answer: the answer","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a124c84ef6a8e1b8e3e46daa','{"role":"user","content":"Question: I post a parcel of 6 kg by air, and pay with a 50 dollar note. How much change do I get?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('8298a7a1689493ed9fb9fc55','{"role":"assistant","content":"Action: find_rule({\"service\": \"air\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a122dd903d817ec7de4555ff','{"role":"user","content":"Observation: 11 + 3.5 * weight","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('6113147c3b8d5afec73a6de1','{"role":"assistant","content":"Action: work_out({\"expression\": \"11 + 3.5 * 6\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2d8d18933d6d518ecaff514e','{"role":"user","content":"Observation: 32","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('14338dc0c2a3d02ed5fb87b3','{"role":"assistant","content":"Action: work_out({\"expression\": \"50 - 32\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('2df3e2c3581dfca3451ab340','{"role":"user","content":"Observation: 18","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('72ef8ae57a71d21649774be1','{"role":"assistant","content":"Final Answer: 18","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0b7b042136c6babe74e1cfbc','{"role":"user","content":"Question: Which city does the author of Salt Roads live in?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('97964388c5d62dc5f9cbc7db','{"role":"assistant","content":"Action: find_book({\"title\": \"Salt Roads\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a5bc6c8927b9bf7ac430b202','{"role":"user","content":"Observation: {\"title\": \"Salt Roads\", \"author_id\": 408}","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a6edbf35b97f7d9043f9ca89','{"role":"assistant","content":"Action: find_author({\"id\": 408})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('8d3e9f85b50852196f296245','{"role":"user","content":"Observation: {\"id\": 408, \"city\": \"Tartu\"}","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0c3fa05a9626cdb8a549c84e','{"role":"assistant","content":"Final Answer: Tartu","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0fcd11628fc854ca172264af','{"role":"user","content":"Question: A van drives 135 km in 2.5 hours. What is its speed?","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d8cbfb5aca5da0748bcfba2e','{"role":"assistant","content":"Action: find_rule({\"quantity\": \"speed\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0bf2de9ddc4aae42c538b13a','{"role":"user","content":"Observation: distance / time","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('64ceb09b074c16cfed46d14e','{"role":"assistant","content":"Action: work_out({\"expression\": \"135 / 2.5\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('4092a52c429537d1196180e4','{"role":"user","content":"Observation: 54","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('418225dd1683a05d8978a399','{"role":"assistant","content":"Final Answer: 54","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1e980bb983d2b95ece17fb1d','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: solved","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1808d7b6f4c189dc224b76dd','{"purpose": "policy", "stop": ["\nObservation:"], "grammar": null, "temperature": 0.0, "max_tokens": null, "continuations": [], "tools": []}');
INSERT INTO "pieces" VALUES('3833d3e44d39f95fd6a46ca3','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: wrong","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('c4f35d9056cf38607791eeab','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: wrong again","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('22c1fd53e18d9c945cbd9604','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: guess","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a4ed39baa1ef4ba8d66d85f3','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: unsure","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('34831ca25713ab76008254ab','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: tool error","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('189f96c258fdb1895efeeefd','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: tool error again","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e39c93bf413bdd6c99195f53','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: lone tool error","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('c10c570d8e48225237e5780e','{"role":"assistant","content":"Action: find({\"key\": \"x\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('7825730af0cd65c35d1505a6','{"role":"user","content":"Observation: Found x.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('12ebe626560243263b22ebd7','{"role":"assistant","content":"Action: find({\"key\": \"A-17\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('9bf052423fb06487cb5b8524','{"role":"user","content":"Observation: Error: There is no order A-17.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('6189cb7ddd423b567a437138','{"role":"assistant","content":"Action: find({\"key\": \"A-2044\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('81fa27c8d48256a81c8f65ab','{"role":"user","content":"Observation: Error: There is no order A-2044.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('3dd0625b2624afaa83cdade9','{"role":"assistant","content":"Action: find({\"key\": \"locked\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('597b1eae92d9db258a6c45a5','{"role":"user","content":"Observation: Error: Access denied.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('61398ffe7edc5680777dd31c','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: empty","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('b282e4e7f1f0f796bd194f6d','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: loop","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('16cb8386861a8a011af6b9f8','{"role":"assistant","content":"Action: find({\"key\": \"nothing\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('55c6e76e176f74d9eb5d0b9d','{"role":"user","content":"Observation: []","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('07cbb224c532107d7d2447c9','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: babble","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('71327e8f7080604e31a49a9a','{"role":"assistant","content":"Action: fly()","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e8156528082db7642956df37','{"role":"user","content":"That reply could not be used. There is no tool called ''fly''. The tools are: find, pay, cancel, cancellations, clock. Reply with Action: tool_name({\"argument\": value}) or with Final Answer: the answer","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('90b318e105cdf814d136724e','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: wanders","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('9497e6e1ac50a1ae2fe44609','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: too dear","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('49b4da7146e8f07d4cdcf512','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: approver fails","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('824d10e3363baf235f8845ed','{"role":"assistant","content":"Action: find({\"key\": \"a\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('19d98f2cf4767129ec8373da','{"role":"user","content":"Observation: Found a.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('bcf10b57199a0c1733f6bddb','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: diverged","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d6a955102ce6258c90fdfd9c','{"role":"user","content":"Observation: Found x.\n\nYou have done exactly this before, with the same result. Do something different, or give your answer.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('f8e3ee5982f34a8a7e8634e9','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: declined","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('a35f2bfc5d882f38ffde3923','{"role":"assistant","content":"Action: find({\"key\": \"b\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('21d4d7588353afa93d6d21f1','{"role":"user","content":"Observation: Found b.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d4624841f3b9bda935535533','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: endless","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('7d8cb894b87d4da5f01e853b','{"role":"assistant","content":"Action: clock({})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0c64ec3875e0bc1d09aea3cd','{"role":"user","content":"Observation: noon","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('ebcfe3ea6c929f3564fd66ec','{"role":"assistant","content":"Action: find({\"key\": \"c\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('6d5cf889e1450fb879ea3546','{"role":"user","content":"Observation: Found c.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('f856734d1e561367b7a32998','{"role":"assistant","content":"Final Answer: 10","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('7ec9a99a17e1c578bc927a36','{"role":"user","content":"Question: endless","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('dc77d5336eeb47595123274b','{"role":"assistant","content":"Action: find({\"key\": \"d\"})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('93410ffae354e7d89c1a90b8','{"role":"user","content":"Observation: Found d.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('d792ceacbc0e6bc9c4717d54','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: right write, wrong answer","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('89b0076e38b12f597d8af225','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: missing write","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('e7d5434c7c41c506a8acf6b6','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: right write","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('9b25b9a476e586a28e43f94a','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: claimed write","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('0292085dd850f44a7a63992a','{"role":"assistant","content":"Action: cancel({\"order\": 1})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('8c22cea1bf39b617c3bcf861','{"role":"user","content":"Observation: Cancelled.","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('3f3f259fd0ec7b87db30b113','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: wrong write","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('3edd0393675d4a59748f8f5d','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: extra write","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('1edfb82e61d7d359aa9661af','{"role":"user","content":"The tools in those examples are gone. From now on, use only find and pay and cancel and cancellations and clock.\n\nQuestion: wrong state","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('50497a30b00c5c801ec1dada','{"role":"assistant","content":"Action: cancel({\"order\": 2})","calls":[],"call_id":null,"raw":null}');
INSERT INTO "pieces" VALUES('dbc02e05690a765e97a54a8f','{"role":"user","content":"Observation: night","calls":[],"call_id":null,"raw":null}');
CREATE TABLE prompt_inputs (episode TEXT PRIMARY KEY, piece TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "prompt_inputs" VALUES('09f167486777e0e80b56b00b','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('0b9d2a41177d272bf69c3b0c','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('0cc950af3d4fcad3301ab434','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('140a7c2ca446c52f3f2717ec','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('16342a0ae7e061c6859df857','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('17592fe9896989fb20459bad','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('19de799e823273b14f082f69','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('3529bc8219218a2c951f8b98','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('44afd47f6eefd919e5f95e98','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('453a06c7f65bddac23c94fb9','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('454f2f6d83974f6c7f554872','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('4625175b06bfa18c8c60a6c5','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('55216cfb056019b2c3797833','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('57ef961fa2dbe84e5a6b102e','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('6eb0efe332727373741a3341','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('74739068615c6172c06438bb','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('772af1625930408524f5711a','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('7c1a3cc644012faca6a98043','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('a761dcef662a2b23049cd03f','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('acfae8bd8a3de383b61eda32','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('bf5a50669da8d2a995ed213b','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('c54d954ddc34778f0e9669b8','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('c717bfb76011d63d10ae147b','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('cd1f027f15a0e34a2139382c','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('d43f2270511d037612138f49','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('f8f90a523ee1e99db3d3213f','ef5aeb8d7fbc8c6f6fe87af0');
INSERT INTO "prompt_inputs" VALUES('fcdc97f9224febc054fa11e6','ef5aeb8d7fbc8c6f6fe87af0');
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    question TEXT NOT NULL,
    answer TEXT,
    data TEXT NOT NULL,  -- JSON: its other columns
    alternatives TEXT NOT NULL DEFAULT '[]',  -- JSON list of other right answers
    scorer TEXT
);
INSERT INTO "tasks" VALUES('solved','solved','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('wrong','wrong','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('wrong again','wrong again','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('guess','guess','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('unsure','unsure','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('tool error','tool error','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('tool error again','tool error again','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('lone tool error','lone tool error','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('empty','empty','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('loop','loop','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('wanders','wanders','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('babble','babble','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('too long','too long','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('too dear','too dear','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('approver fails','approver fails','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('outage','outage','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('filtered','filtered','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('diverged','diverged','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('declined','declined','2','{}','[]',NULL);
INSERT INTO "tasks" VALUES('endless','endless','2','{"turns": ["endless", "endless"]}','[]',NULL);
INSERT INTO "tasks" VALUES('right write','right write','2','{"expected_calls": [{"args": {"order": 1}, "tool": "cancel"}]}','[]',NULL);
INSERT INTO "tasks" VALUES('right write, wrong answer','right write, wrong answer','2','{"expected_calls": [{"args": {"order": 1}, "tool": "cancel"}]}','[]',NULL);
INSERT INTO "tasks" VALUES('missing write','missing write','2','{"expected_calls": [{"args": {"order": 1}, "tool": "cancel"}]}','[]',NULL);
INSERT INTO "tasks" VALUES('claimed write','claimed write','2','{"expected_calls": [{"args": {"order": 1}, "tool": "cancel"}]}','[]',NULL);
INSERT INTO "tasks" VALUES('wrong write','wrong write','2','{"expected_calls": [{"args": {"order": 1}, "tool": "cancel"}]}','[]',NULL);
INSERT INTO "tasks" VALUES('extra write','extra write','2','{"expected_calls": [{"args": {"order": 1}, "tool": "cancel"}]}','[]',NULL);
INSERT INTO "tasks" VALUES('wrong state','wrong state','2','{"expected_calls": [{"args": {"order": 1}, "tool": "cancel"}, {"args": {"order": 2}, "tool": "cancel"}]}','[]',NULL);
CREATE TABLE threads (id TEXT PRIMARY KEY, parent TEXT, message TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "threads" VALUES('0376170f45caf1a8ff9f94fe','9e439453586d10455a0a772d','418225dd1683a05d8978a399');
INSERT INTO "threads" VALUES('05136b41956ba0882017ba8f','203d2e6cf9ec6345bc4b3dad','6d5cf889e1450fb879ea3546');
INSERT INTO "threads" VALUES('0d1423b54ecfc5e921c3b879','17fa6ba6ff3d232e788483ab','c10c570d8e48225237e5780e');
INSERT INTO "threads" VALUES('0ddd81bc677f664265594bba','ef38a05552d4e76c2cf519c6','14338dc0c2a3d02ed5fb87b3');
INSERT INTO "threads" VALUES('0e2c436b3395225e19521942','3591e090321032f090c168c6','71327e8f7080604e31a49a9a');
INSERT INTO "threads" VALUES('1088424527ed6abea5497e06','c00542cd915da2f6361df0fd','6189cb7ddd423b567a437138');
INSERT INTO "threads" VALUES('1409cf24a3f14e8e8f05042d','1c8c990acd5c5c688c5d2472','8c22cea1bf39b617c3bcf861');
INSERT INTO "threads" VALUES('17fa6ba6ff3d232e788483ab','b890893d0b0518315a490f13','7825730af0cd65c35d1505a6');
INSERT INTO "threads" VALUES('1884d1795752522266dbccab','90c7d220cc1f6795e7b6fa6d','7825730af0cd65c35d1505a6');
INSERT INTO "threads" VALUES('19f57ad24af887bafed3622e','0ddd81bc677f664265594bba','2df3e2c3581dfca3451ab340');
INSERT INTO "threads" VALUES('1c503e1516611f861a7698da','3867726b4e59a3fdc626db33','7825730af0cd65c35d1505a6');
INSERT INTO "threads" VALUES('1c8c990acd5c5c688c5d2472','7fb9759885246ea8e04ead7d','50497a30b00c5c801ec1dada');
INSERT INTO "threads" VALUES('1df0b3881c322188fe8d70cc','0376170f45caf1a8ff9f94fe','e39c93bf413bdd6c99195f53');
INSERT INTO "threads" VALUES('1e8c88fd6ff453e1b6774c59','78b74491dff03c5a300d77bd','97964388c5d62dc5f9cbc7db');
INSERT INTO "threads" VALUES('1ebe27d355cf9604055436f6','0376170f45caf1a8ff9f94fe','bcf10b57199a0c1733f6bddb');
INSERT INTO "threads" VALUES('203d2e6cf9ec6345bc4b3dad','58e174ed8983d9cbddb71f53','ebcfe3ea6c929f3564fd66ec');
INSERT INTO "threads" VALUES('246cc9bc996fb67843e804f1','1e8c88fd6ff453e1b6774c59','a5bc6c8927b9bf7ac430b202');
INSERT INTO "threads" VALUES('2583bfbeed1a31a7f71d588f','1ebe27d355cf9604055436f6','7d8cb894b87d4da5f01e853b');
INSERT INTO "threads" VALUES('26462bbbaa23f6a0664d9038','246cc9bc996fb67843e804f1','a6edbf35b97f7d9043f9ca89');
INSERT INTO "threads" VALUES('27e78780130b9a2975e8c2cb','ff73bf36eef750798f2c771c','50497a30b00c5c801ec1dada');
INSERT INTO "threads" VALUES('2999b7b22f59873ca2149d81','3df9d608912350a9ee78512e','8c22cea1bf39b617c3bcf861');
INSERT INTO "threads" VALUES('2ae1153954742f2a6fa9e97f','0d1423b54ecfc5e921c3b879','d6a955102ce6258c90fdfd9c');
INSERT INTO "threads" VALUES('2b694b5ae1d9b80315b0cbba','34e9a3e5d28e1dfcfe8c434a','50497a30b00c5c801ec1dada');
INSERT INTO "threads" VALUES('2d1a4b5610ec41d1548c7554','d135bbfe5660a886448f47ae','12ebe626560243263b22ebd7');
INSERT INTO "threads" VALUES('30ca7265da590ef0131456db','b66288243636999f58b379df','0292085dd850f44a7a63992a');
INSERT INTO "threads" VALUES('33328ccf554b56467f9dbd2e','0376170f45caf1a8ff9f94fe','3edd0393675d4a59748f8f5d');
INSERT INTO "threads" VALUES('34aa2fdee882abc540098ac4','5c7b3e47fde8e22bbea985cf','64ceb09b074c16cfed46d14e');
INSERT INTO "threads" VALUES('34e9a3e5d28e1dfcfe8c434a','8708e520a550fee254f9c285','8c22cea1bf39b617c3bcf861');
INSERT INTO "threads" VALUES('3591e090321032f090c168c6','61fa7077e403c8bd036174e3','e8156528082db7642956df37');
INSERT INTO "threads" VALUES('37198ae3e7b869a5b8afd3b8','bfcf1631c4b0000eea7ed063','c10c570d8e48225237e5780e');
INSERT INTO "threads" VALUES('378f86c23544c942e1ed5bc8','27e78780130b9a2975e8c2cb','8c22cea1bf39b617c3bcf861');
INSERT INTO "threads" VALUES('3867726b4e59a3fdc626db33','be0c5222eda808341336ef75','c10c570d8e48225237e5780e');
INSERT INTO "threads" VALUES('38e3cb266f3f3aabe95668e4','5c84a32c6ab1003782cfcf56','93410ffae354e7d89c1a90b8');
INSERT INTO "threads" VALUES('39a9d7f67401432f022155d8','1c503e1516611f861a7698da','f856734d1e561367b7a32998');
INSERT INTO "threads" VALUES('3d08346e83316492bd0b4058','0376170f45caf1a8ff9f94fe','a4ed39baa1ef4ba8d66d85f3');
INSERT INTO "threads" VALUES('3df9d608912350a9ee78512e','8bd8a948499fc7d6c2cd73d0','0292085dd850f44a7a63992a');
INSERT INTO "threads" VALUES('3eee82752e940ea1b439ab5f','a2453bde40929f288d312d22','7825730af0cd65c35d1505a6');
INSERT INTO "threads" VALUES('3fb4b154dcc5132c61c674dc','720970d4d8e4ed864768f43c','19d98f2cf4767129ec8373da');
INSERT INTO "threads" VALUES('4368b6b8c06a9d5f40c9265d','378f86c23544c942e1ed5bc8','0292085dd850f44a7a63992a');
INSERT INTO "threads" VALUES('4528b5232d48a9b24d001d7c','45ee0f969c4099d4149593b6','d8cbfb5aca5da0748bcfba2e');
INSERT INTO "threads" VALUES('45ee0f969c4099d4149593b6','e0a923e81eb63504b195110c','0fcd11628fc854ca172264af');
INSERT INTO "threads" VALUES('4d8b400c882e8ed34ae65abd','1df0b3881c322188fe8d70cc','3dd0625b2624afaa83cdade9');
INSERT INTO "threads" VALUES('4e604be736f1d24f4f345874','37198ae3e7b869a5b8afd3b8','7825730af0cd65c35d1505a6');
INSERT INTO "threads" VALUES('522e9df1ed3445003cd53d72','d572d68dd71f8ec9255462db','0c64ec3875e0bc1d09aea3cd');
INSERT INTO "threads" VALUES('5536c757a1678667b7c8e8b2','71008858763722568b3fc386','e8156528082db7642956df37');
INSERT INTO "threads" VALUES('58e174ed8983d9cbddb71f53','a637df212e59c3c6cb649807','21d4d7588353afa93d6d21f1');
INSERT INTO "threads" VALUES('5c4e57bf9a20f8df3ae7d9f9','2b694b5ae1d9b80315b0cbba','8c22cea1bf39b617c3bcf861');
INSERT INTO "threads" VALUES('5c7b3e47fde8e22bbea985cf','4528b5232d48a9b24d001d7c','0bf2de9ddc4aae42c538b13a');
INSERT INTO "threads" VALUES('5c84a32c6ab1003782cfcf56','05136b41956ba0882017ba8f','dc77d5336eeb47595123274b');
INSERT INTO "threads" VALUES('600397facde49606df851195','0376170f45caf1a8ff9f94fe','f8e3ee5982f34a8a7e8634e9');
INSERT INTO "threads" VALUES('61fa7077e403c8bd036174e3','c464e0497d20f5aac3786186','71327e8f7080604e31a49a9a');
INSERT INTO "threads" VALUES('62fb0de4928e81903e153986','19f57ad24af887bafed3622e','72ef8ae57a71d21649774be1');
INSERT INTO "threads" VALUES('65d902dbcf8ddc64ad24ff56','30ca7265da590ef0131456db','8c22cea1bf39b617c3bcf861');
INSERT INTO "threads" VALUES('69830b32915d7a2f52593275','d572d68dd71f8ec9255462db','dbc02e05690a765e97a54a8f');
INSERT INTO "threads" VALUES('7070060a5f669e992692f670','4368b6b8c06a9d5f40c9265d','8c22cea1bf39b617c3bcf861');
INSERT INTO "threads" VALUES('71008858763722568b3fc386','c8733a4aa610a9d8780e4fb7','71327e8f7080604e31a49a9a');
INSERT INTO "threads" VALUES('720970d4d8e4ed864768f43c','d58799f7b4de8a66350bf017','824d10e3363baf235f8845ed');
INSERT INTO "threads" VALUES('72101a021e5276db32e72741','0376170f45caf1a8ff9f94fe','61398ffe7edc5680777dd31c');
INSERT INTO "threads" VALUES('78b74491dff03c5a300d77bd','62fb0de4928e81903e153986','0b7b042136c6babe74e1cfbc');
INSERT INTO "threads" VALUES('78f46daf7c1c723da1973f63','ddacb86a91c9899b52f97fcc','c10c570d8e48225237e5780e');
INSERT INTO "threads" VALUES('7fb9759885246ea8e04ead7d','0376170f45caf1a8ff9f94fe','3f3f259fd0ec7b87db30b113');
INSERT INTO "threads" VALUES('8302129c18e69e2554513f4a','d6b13b24445a21634a91b025','d6a955102ce6258c90fdfd9c');
INSERT INTO "threads" VALUES('8708e520a550fee254f9c285','33328ccf554b56467f9dbd2e','0292085dd850f44a7a63992a');
INSERT INTO "threads" VALUES('8bd8a948499fc7d6c2cd73d0','0376170f45caf1a8ff9f94fe','e7d5434c7c41c506a8acf6b6');
INSERT INTO "threads" VALUES('8dcb64cf34e7986affa9ab7b','0376170f45caf1a8ff9f94fe','22c1fd53e18d9c945cbd9604');
INSERT INTO "threads" VALUES('90c7d220cc1f6795e7b6fa6d','966f6a8fababad44bf4f082a','c10c570d8e48225237e5780e');
INSERT INTO "threads" VALUES('966f6a8fababad44bf4f082a','0376170f45caf1a8ff9f94fe','3833d3e44d39f95fd6a46ca3');
INSERT INTO "threads" VALUES('9e439453586d10455a0a772d','34aa2fdee882abc540098ac4','4092a52c429537d1196180e4');
INSERT INTO "threads" VALUES('a2453bde40929f288d312d22','3d08346e83316492bd0b4058','c10c570d8e48225237e5780e');
INSERT INTO "threads" VALUES('a630871148dab06715387067','f6aaf99cd3270ba6133a6e7c','a122dd903d817ec7de4555ff');
INSERT INTO "threads" VALUES('a637df212e59c3c6cb649807','3fb4b154dcc5132c61c674dc','a35f2bfc5d882f38ffde3923');
INSERT INTO "threads" VALUES('a8de425c4603aefc5e8bbd45','4d8b400c882e8ed34ae65abd','597b1eae92d9db258a6c45a5');
INSERT INTO "threads" VALUES('a95abef033f4398abd4aaf40','a630871148dab06715387067','6113147c3b8d5afec73a6de1');
INSERT INTO "threads" VALUES('abed8748aaa702f2e157a673','0376170f45caf1a8ff9f94fe','49b4da7146e8f07d4cdcf512');
INSERT INTO "threads" VALUES('abeddce5d8bf0dad2041faf9','d0c020c85ba6e5969ed7d459','7825730af0cd65c35d1505a6');
INSERT INTO "threads" VALUES('b03e5df644076f2445591c97','26462bbbaa23f6a0664d9038','8d3e9f85b50852196f296245');
INSERT INTO "threads" VALUES('b15da02ba8c459ed70363710','0376170f45caf1a8ff9f94fe','9b25b9a476e586a28e43f94a');
INSERT INTO "threads" VALUES('b66288243636999f58b379df','0376170f45caf1a8ff9f94fe','d792ceacbc0e6bc9c4717d54');
INSERT INTO "threads" VALUES('b8175284fb83df63e5bdbcc2','f660e0f1c700aa242b4d7869','55c6e76e176f74d9eb5d0b9d');
INSERT INTO "threads" VALUES('b890893d0b0518315a490f13','e31e7d0a51d0bcbb1c1f7c64','c10c570d8e48225237e5780e');
INSERT INTO "threads" VALUES('b930c4ffe8f48c26b9aeb371','0376170f45caf1a8ff9f94fe','1e980bb983d2b95ece17fb1d');
INSERT INTO "threads" VALUES('be0c5222eda808341336ef75','0376170f45caf1a8ff9f94fe','d4624841f3b9bda935535533');
INSERT INTO "threads" VALUES('be3f45d6b73c3b2c080fefbc','c54354f69f1762b78a22c50e','7825730af0cd65c35d1505a6');
INSERT INTO "threads" VALUES('bfcf1631c4b0000eea7ed063','39a9d7f67401432f022155d8','7ec9a99a17e1c578bc927a36');
INSERT INTO "threads" VALUES('c00542cd915da2f6361df0fd','0376170f45caf1a8ff9f94fe','189f96c258fdb1895efeeefd');
INSERT INTO "threads" VALUES('c464e0497d20f5aac3786186','0376170f45caf1a8ff9f94fe','07cbb224c532107d7d2447c9');
INSERT INTO "threads" VALUES('c54354f69f1762b78a22c50e','de7c53bc584c953d55d3ad69','c10c570d8e48225237e5780e');
INSERT INTO "threads" VALUES('c8733a4aa610a9d8780e4fb7','0e2c436b3395225e19521942','e8156528082db7642956df37');
INSERT INTO "threads" VALUES('cf7c83aa19cece91e451f8b5','ee2bf6466bcdc7e6c47fb9f8','a124c84ef6a8e1b8e3e46daa');
INSERT INTO "threads" VALUES('d0c020c85ba6e5969ed7d459','b930c4ffe8f48c26b9aeb371','c10c570d8e48225237e5780e');
INSERT INTO "threads" VALUES('d135bbfe5660a886448f47ae','0376170f45caf1a8ff9f94fe','34831ca25713ab76008254ab');
INSERT INTO "threads" VALUES('d572d68dd71f8ec9255462db','600397facde49606df851195','7d8cb894b87d4da5f01e853b');
INSERT INTO "threads" VALUES('d58799f7b4de8a66350bf017','0376170f45caf1a8ff9f94fe','90b318e105cdf814d136724e');
INSERT INTO "threads" VALUES('d6b13b24445a21634a91b025','2ae1153954742f2a6fa9e97f','c10c570d8e48225237e5780e');
INSERT INTO "threads" VALUES('da4d26faf5bbb5ba365dd94a','2583bfbeed1a31a7f71d588f','0c64ec3875e0bc1d09aea3cd');
INSERT INTO "threads" VALUES('ddacb86a91c9899b52f97fcc','0376170f45caf1a8ff9f94fe','c4f35d9056cf38607791eeab');
INSERT INTO "threads" VALUES('de7c53bc584c953d55d3ad69','0376170f45caf1a8ff9f94fe','89b0076e38b12f597d8af225');
INSERT INTO "threads" VALUES('dfd8188a73fe6f7565ba3a88','78f46daf7c1c723da1973f63','7825730af0cd65c35d1505a6');
INSERT INTO "threads" VALUES('e0a923e81eb63504b195110c','b03e5df644076f2445591c97','0c3fa05a9626cdb8a549c84e');
INSERT INTO "threads" VALUES('e31e7d0a51d0bcbb1c1f7c64','0376170f45caf1a8ff9f94fe','b282e4e7f1f0f796bd194f6d');
INSERT INTO "threads" VALUES('e5c4aa9b8145fafe242d25b6','2d1a4b5610ec41d1548c7554','9bf052423fb06487cb5b8524');
INSERT INTO "threads" VALUES('e6d26d6e3f0451d937696790','0376170f45caf1a8ff9f94fe','9497e6e1ac50a1ae2fe44609');
INSERT INTO "threads" VALUES('ee2bf6466bcdc7e6c47fb9f8',NULL,'d7aa5d22fb9afdc38029f4b1');
INSERT INTO "threads" VALUES('ef38a05552d4e76c2cf519c6','a95abef033f4398abd4aaf40','2d8d18933d6d518ecaff514e');
INSERT INTO "threads" VALUES('f660e0f1c700aa242b4d7869','72101a021e5276db32e72741','16cb8386861a8a011af6b9f8');
INSERT INTO "threads" VALUES('f6aaf99cd3270ba6133a6e7c','cf7c83aa19cece91e451f8b5','8298a7a1689493ed9fb9fc55');
INSERT INTO "threads" VALUES('fb6421b8630e62fd66beef20','1088424527ed6abea5497e06','81fa27c8d48256a81c8f65ab');
INSERT INTO "threads" VALUES('ff73bf36eef750798f2c771c','0376170f45caf1a8ff9f94fe','1edfb82e61d7d359aa9661af');
CREATE TABLE tool_calls (
    episode TEXT NOT NULL,
    key TEXT NOT NULL,  -- a digest of the call and of how often the episode has made it
    call TEXT NOT NULL,
    result TEXT,  -- NULL from just before a write runs until it returns
    failed INTEGER,
    PRIMARY KEY (episode, key)
);
INSERT INTO "tool_calls" VALUES('453a06c7f65bddac23c94fb9','3109605990dc194d6db71dbb','find({"key": "x"})','Found x.',0);
INSERT INTO "tool_calls" VALUES('7c1a3cc644012faca6a98043','3109605990dc194d6db71dbb','find({"key": "x"})','Found x.',0);
INSERT INTO "tool_calls" VALUES('19de799e823273b14f082f69','3109605990dc194d6db71dbb','find({"key": "x"})','Found x.',0);
INSERT INTO "tool_calls" VALUES('16342a0ae7e061c6859df857','3109605990dc194d6db71dbb','find({"key": "x"})','Found x.',0);
INSERT INTO "tool_calls" VALUES('0cc950af3d4fcad3301ab434','b87035f13bc61965d045ed57','find({"key": "A-17"})','Error: There is no order A-17.',1);
INSERT INTO "tool_calls" VALUES('57ef961fa2dbe84e5a6b102e','681fbc1bcb249368de5165eb','find({"key": "A-2044"})','Error: There is no order A-2044.',1);
INSERT INTO "tool_calls" VALUES('772af1625930408524f5711a','43b5787e376edf220f24d705','find({"key": "locked"})','Error: Access denied.',1);
INSERT INTO "tool_calls" VALUES('140a7c2ca446c52f3f2717ec','a7c8985204414d68b24aa75b','find({"key": "nothing"})','[]',0);
INSERT INTO "tool_calls" VALUES('c717bfb76011d63d10ae147b','3109605990dc194d6db71dbb','find({"key": "x"})','Found x.',0);
INSERT INTO "tool_calls" VALUES('4625175b06bfa18c8c60a6c5','388386ebd23bf8c7757d2e98','find({"key": "a"})','Found a.',0);
INSERT INTO "tool_calls" VALUES('0b9d2a41177d272bf69c3b0c','3109605990dc194d6db71dbb','find({"key": "x"})','Found x.',0);
INSERT INTO "tool_calls" VALUES('c717bfb76011d63d10ae147b','e84ec74df1aa0be0fd684a40','find({"key": "x"})','Found x.',0);
INSERT INTO "tool_calls" VALUES('4625175b06bfa18c8c60a6c5','19b38166457e7322e699ac9d','find({"key": "b"})','Found b.',0);
INSERT INTO "tool_calls" VALUES('c717bfb76011d63d10ae147b','c1d42a099b6345ab0c47e451','find({"key": "x"})','Found x.',0);
INSERT INTO "tool_calls" VALUES('4625175b06bfa18c8c60a6c5','b457d977e652cb2e82d26cf1','find({"key": "c"})','Found c.',0);
INSERT INTO "tool_calls" VALUES('bf5a50669da8d2a995ed213b','3109605990dc194d6db71dbb','find({"key": "x"})','Found x.',0);
INSERT INTO "tool_calls" VALUES('c717bfb76011d63d10ae147b','90c823429fbbff68ed90e396','find({"key": "x"})','Found x.',0);
INSERT INTO "tool_calls" VALUES('17592fe9896989fb20459bad','8fe63b58ef3f715bf3a83b30','pay({"euros": 500})','The user refused this call, so it did not run. Their reason: That is too much.',1);
INSERT INTO "tool_calls" VALUES('4625175b06bfa18c8c60a6c5','dde120859d2de46a0a221c7c','find({"key": "d"})','Found d.',0);
INSERT INTO "tool_calls" VALUES('bf5a50669da8d2a995ed213b','e84ec74df1aa0be0fd684a40','find({"key": "x"})','Found x.',0);
INSERT INTO "tool_calls" VALUES('09f167486777e0e80b56b00b','a8e2ce6917a9056bfb7dec71','pay({"euros": 5})','Paid.',0);
INSERT INTO "tool_calls" VALUES('4625175b06bfa18c8c60a6c5','8d9c96ba62e89d42fffe9bcb','find({"key": "e"})','Found e.',0);
INSERT INTO "tool_calls" VALUES('c54d954ddc34778f0e9669b8','3109605990dc194d6db71dbb','find({"key": "x"})','Found x.',0);
CREATE TABLE traces (
    episode TEXT PRIMARY KEY,
    steps TEXT NOT NULL,  -- JSON list of Step
    last INTEGER NOT NULL,  -- the end of the chosen path
    events TEXT NOT NULL  -- JSON list of [kind, step id, detail], in order
);
INSERT INTO "traces" VALUES('acfae8bd8a3de383b61eda32','[{"kind":"task","text":"guess"},{"kind":"answer","answer":"5","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["3e0bc67672f872dd1c830019-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "3e0bc67672f872dd1c830019-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('453a06c7f65bddac23c94fb9','[{"kind":"task","text":"solved"},{"kind":"step","calls":[{"tool":"find","args":{"key":"x"},"id":"call_1_0","observation":"Found x."}],"id":1,"parent":0,"depth":1,"model_calls":["a91bf4b3b0fae88930aff608-1"]},{"kind":"answer","answer":"2","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["de874629fbaf619063ae6f97-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "a91bf4b3b0fae88930aff608-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "de874629fbaf619063ae6f97-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('7c1a3cc644012faca6a98043','[{"kind":"task","text":"wrong"},{"kind":"step","calls":[{"tool":"find","args":{"key":"x"},"id":"call_1_0","observation":"Found x."}],"id":1,"parent":0,"depth":1,"model_calls":["e881ae98e90bcea7cdbd6198-1"]},{"kind":"answer","answer":"3","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["5f1655dfc68b82d5b89df4ef-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "e881ae98e90bcea7cdbd6198-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "5f1655dfc68b82d5b89df4ef-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('19de799e823273b14f082f69','[{"kind":"task","text":"wrong again"},{"kind":"step","calls":[{"tool":"find","args":{"key":"x"},"id":"call_1_0","observation":"Found x."}],"id":1,"parent":0,"depth":1,"model_calls":["8465d773f0c6af13fb7c8145-1"]},{"kind":"answer","answer":"4","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["db996ed4d1a24e8073c3ab62-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "8465d773f0c6af13fb7c8145-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "db996ed4d1a24e8073c3ab62-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('16342a0ae7e061c6859df857','[{"kind":"task","text":"unsure"},{"kind":"step","calls":[{"tool":"find","args":{"key":"x"},"id":"call_1_0","observation":"Found x."}],"id":1,"parent":0,"depth":1,"model_calls":["710012e12f9624d81306755a-1"]},{"kind":"answer","answer":"2 or 3","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["e809fdb75106e88192822d2d-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "710012e12f9624d81306755a-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "e809fdb75106e88192822d2d-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('772af1625930408524f5711a','[{"kind":"task","text":"lone tool error"},{"kind":"step","calls":[{"tool":"find","args":{"key":"locked"},"id":"call_1_0","observation":"Error: Access denied.","failed":true}],"id":1,"parent":0,"depth":1,"model_calls":["336c61e80151ae21dd7e1df2-1"]},{"kind":"answer","answer":"8","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["b224c5a9d4edadcda0038b28-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "336c61e80151ae21dd7e1df2-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "b224c5a9d4edadcda0038b28-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('57ef961fa2dbe84e5a6b102e','[{"kind":"task","text":"tool error again"},{"kind":"step","calls":[{"tool":"find","args":{"key":"A-2044"},"id":"call_1_0","observation":"Error: There is no order A-2044.","failed":true}],"id":1,"parent":0,"depth":1,"model_calls":["f96902a9ff22628abee7b5d8-1"]},{"kind":"answer","answer":"7","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["c4c3182e9fed3fd72d8cd57f-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "f96902a9ff22628abee7b5d8-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "c4c3182e9fed3fd72d8cd57f-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('0cc950af3d4fcad3301ab434','[{"kind":"task","text":"tool error"},{"kind":"step","calls":[{"tool":"find","args":{"key":"A-17"},"id":"call_1_0","observation":"Error: There is no order A-17.","failed":true}],"id":1,"parent":0,"depth":1,"model_calls":["c6f418835c9d4c95da7b3c9d-1"]},{"kind":"answer","answer":"6","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["1773655f134dc6dd609be261-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "c6f418835c9d4c95da7b3c9d-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "1773655f134dc6dd609be261-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('3529bc8219218a2c951f8b98','[{"kind":"task","text":"babble"},{"kind":"rejected","text":"Action: fly()","notice":"There is no tool called ''fly''. The tools are: find, pay, cancel, cancellations, clock. Reply with Action: tool_name({\"argument\": value}) or with Final Answer: the answer","id":1,"parent":0,"depth":1,"model_calls":["ba1d8a89c868732d4aef1861-1"]},{"kind":"rejected","text":"Action: fly()","notice":"There is no tool called ''fly''. The tools are: find, pay, cancel, cancellations, clock. Reply with Action: tool_name({\"argument\": value}) or with Final Answer: the answer","id":2,"parent":1,"depth":2,"model_calls":["cddfc66ab6859cb091a219e1-1"]},{"kind":"rejected","text":"Action: fly()","notice":"There is no tool called ''fly''. The tools are: find, pay, cancel, cancellations, clock. Reply with Action: tool_name({\"argument\": value}) or with Final Answer: the answer","id":3,"parent":2,"depth":3,"model_calls":["22715a81b104881923746997-1"]},{"kind":"rejected","text":"Action: fly()","notice":"There is no tool called ''fly''. The tools are: find, pay, cancel, cancellations, clock. Reply with Action: tool_name({\"argument\": value}) or with Final Answer: the answer","ending":"unreadable","id":4,"parent":3,"depth":4,"model_calls":["14c3ab542614eda2e8a45411-1"]}]',4,'[["step_added", 0, null], ["model_call", null, "ba1d8a89c868732d4aef1861-1"], ["step_added", 1, null], ["model_call", null, "cddfc66ab6859cb091a219e1-1"], ["step_added", 2, null], ["model_call", null, "22715a81b104881923746997-1"], ["step_added", 3, null], ["model_call", null, "14c3ab542614eda2e8a45411-1"], ["step_added", 4, null]]');
INSERT INTO "traces" VALUES('f8f90a523ee1e99db3d3213f','[{"kind":"task","text":"too long"}]',0,'[["step_added", 0, null], ["notice", null, "The prompt is too long for the model, so its history is shortened."]]');
INSERT INTO "traces" VALUES('140a7c2ca446c52f3f2717ec','[{"kind":"task","text":"empty"},{"kind":"step","calls":[{"tool":"find","args":{"key":"nothing"},"id":"call_1_0","observation":"[]"}],"id":1,"parent":0,"depth":1,"model_calls":["fe4c31f30108d3d6004ee784-1"]},{"kind":"answer","answer":"9","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["c0e21545b8d5f07efb2cd03c-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "fe4c31f30108d3d6004ee784-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "c0e21545b8d5f07efb2cd03c-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('0b9d2a41177d272bf69c3b0c','[{"kind":"task","text":"too dear"},{"kind":"step","calls":[{"tool":"find","args":{"key":"x"},"id":"call_1_0","observation":"Found x."}],"id":1,"parent":0,"depth":1,"model_calls":["61c0663eb9d5586e172c29e4-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "61c0663eb9d5586e172c29e4-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"]]');
INSERT INTO "traces" VALUES('74739068615c6172c06438bb','[{"kind":"task","text":"approver fails"},{"kind":"step","calls":[{"tool":"pay","args":{"euros":13},"id":"call_1_0"}],"id":1,"parent":0,"depth":1,"model_calls":["7905ce53eab135eefb8bd0d2-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "7905ce53eab135eefb8bd0d2-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('c717bfb76011d63d10ae147b','[{"kind":"task","text":"loop"},{"kind":"step","calls":[{"tool":"find","args":{"key":"x"},"id":"call_1_0","observation":"Found x."}],"id":1,"parent":0,"depth":1,"model_calls":["e61adbcdf79f85e098eae777-1"]},{"kind":"step","calls":[{"tool":"find","args":{"key":"x"},"id":"call_2_0","observation":"Found x."}],"notice":"You have done exactly this before, with the same result. Do something different, or give your answer.","id":2,"parent":1,"depth":2,"model_calls":["f6e980a78fca5e448e016a20-1"]},{"kind":"step","calls":[{"tool":"find","args":{"key":"x"},"id":"call_3_0","observation":"Found x."}],"notice":"You have done exactly this before, with the same result. Do something different, or give your answer.","id":3,"parent":2,"depth":3,"model_calls":["e6665d3e3f93c5d335461ca5-1"]},{"kind":"step","calls":[{"tool":"find","args":{"key":"x"},"id":"call_4_0","observation":"Found x."}],"ending":"loop","id":4,"parent":3,"depth":4,"model_calls":["06809d4a3baf1de952769366-1"]}]',4,'[["step_added", 0, null], ["model_call", null, "e61adbcdf79f85e098eae777-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "f6e980a78fca5e448e016a20-1"], ["step_added", 2, null], ["tool_call", 2, "call_2_0"], ["model_call", null, "e6665d3e3f93c5d335461ca5-1"], ["step_added", 3, null], ["tool_call", 3, "call_3_0"], ["model_call", null, "06809d4a3baf1de952769366-1"], ["step_added", 4, null], ["tool_call", 4, "call_4_0"]]');
INSERT INTO "traces" VALUES('bf5a50669da8d2a995ed213b','[{"kind":"task","text":"endless"},{"kind":"step","calls":[{"tool":"find","args":{"key":"x"},"id":"call_1_0","observation":"Found x."}],"id":1,"parent":0,"depth":1,"model_calls":["d6261362f5e5965e16f7f091-1"]},{"kind":"answer","answer":"10","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["58296353763dd546c17ad40c-1"]},{"kind":"task","text":"endless","id":3,"parent":2,"depth":3},{"kind":"step","calls":[{"tool":"find","args":{"key":"x"},"id":"call_4_0","observation":"Found x."}],"id":4,"parent":3,"depth":4,"model_calls":["ed2f3561cbe44aa7fa9bf213-1"]},{"kind":"answer","answer":"10","ending":"answered","id":5,"parent":4,"depth":5,"model_calls":["1712235d5651af516c1b583b-1"]}]',5,'[["step_added", 0, null], ["model_call", null, "d6261362f5e5965e16f7f091-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "58296353763dd546c17ad40c-1"], ["step_added", 2, null], ["step_added", 3, null], ["model_call", null, "ed2f3561cbe44aa7fa9bf213-1"], ["step_added", 4, null], ["tool_call", 4, "call_4_0"], ["model_call", null, "1712235d5651af516c1b583b-1"], ["step_added", 5, null]]');
INSERT INTO "traces" VALUES('4625175b06bfa18c8c60a6c5','[{"kind":"task","text":"wanders"},{"kind":"step","calls":[{"tool":"find","args":{"key":"a"},"id":"call_1_0","observation":"Found a."}],"id":1,"parent":0,"depth":1,"model_calls":["3cacba3618fbf5fece5c82ad-1"]},{"kind":"step","calls":[{"tool":"find","args":{"key":"b"},"id":"call_2_0","observation":"Found b."}],"id":2,"parent":1,"depth":2,"model_calls":["4467d2bfe336c77d5bba1bb3-1"]},{"kind":"step","calls":[{"tool":"find","args":{"key":"c"},"id":"call_3_0","observation":"Found c."}],"id":3,"parent":2,"depth":3,"model_calls":["853f04711c0cfd2b792e7c6c-1"]},{"kind":"step","calls":[{"tool":"find","args":{"key":"d"},"id":"call_4_0","observation":"Found d."}],"id":4,"parent":3,"depth":4,"model_calls":["1d12bd135938fa5e1d41effd-1"]},{"kind":"step","calls":[{"tool":"find","args":{"key":"e"},"id":"call_5_0","observation":"Found e."}],"ending":"step_limit","id":5,"parent":4,"depth":5,"model_calls":["6e19cdde7b21919189e2c5e9-1"]}]',5,'[["step_added", 0, null], ["model_call", null, "3cacba3618fbf5fece5c82ad-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "4467d2bfe336c77d5bba1bb3-1"], ["step_added", 2, null], ["tool_call", 2, "call_2_0"], ["model_call", null, "853f04711c0cfd2b792e7c6c-1"], ["step_added", 3, null], ["tool_call", 3, "call_3_0"], ["model_call", null, "1d12bd135938fa5e1d41effd-1"], ["step_added", 4, null], ["tool_call", 4, "call_4_0"], ["model_call", null, "6e19cdde7b21919189e2c5e9-1"], ["step_added", 5, null], ["tool_call", 5, "call_5_0"]]');
INSERT INTO "traces" VALUES('c54d954ddc34778f0e9669b8','[{"kind":"task","text":"missing write"},{"kind":"step","calls":[{"tool":"find","args":{"key":"x"},"id":"call_1_0","observation":"Found x."}],"id":1,"parent":0,"depth":1,"model_calls":["9481578a6af8da730dea94d8-1"]},{"kind":"answer","answer":"2","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["dbe400e24d12f276f2697f54-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "9481578a6af8da730dea94d8-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "dbe400e24d12f276f2697f54-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('44afd47f6eefd919e5f95e98','[{"kind":"task","text":"claimed write"},{"kind":"answer","answer":"2","ending":"answered","id":1,"parent":0,"depth":1,"model_calls":["c6c9fc7b6421c287e489fce5-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "c6c9fc7b6421c287e489fce5-1"], ["step_added", 1, null]]');
INSERT INTO "traces" VALUES('d43f2270511d037612138f49','[{"kind":"task","text":"right write"},{"kind":"step","calls":[{"tool":"cancel","args":{"order":1},"id":"call_1_0","observation":"Cancelled."}],"id":1,"parent":0,"depth":1,"model_calls":["6d499cad1a4ad24f6046d1c1-1"]},{"kind":"answer","answer":"2","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["2578fd1abcd3e1794461438c-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "6d499cad1a4ad24f6046d1c1-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "2578fd1abcd3e1794461438c-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('a761dcef662a2b23049cd03f','[{"kind":"task","text":"right write, wrong answer"},{"kind":"step","calls":[{"tool":"cancel","args":{"order":1},"id":"call_1_0","observation":"Cancelled."}],"id":1,"parent":0,"depth":1,"model_calls":["1b77d6fc30c4f8a2dd1f85ef-1"]},{"kind":"answer","answer":"11","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["5e50fd7944ac993291ef150e-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "1b77d6fc30c4f8a2dd1f85ef-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "5e50fd7944ac993291ef150e-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('55216cfb056019b2c3797833','[{"kind":"task","text":"wrong write"},{"kind":"step","calls":[{"tool":"cancel","args":{"order":2},"id":"call_1_0","observation":"Cancelled."}],"id":1,"parent":0,"depth":1,"model_calls":["2a4c8fe07872ab0f4cc2c858-1"]},{"kind":"answer","answer":"2","ending":"answered","id":2,"parent":1,"depth":2,"model_calls":["d8c63113be4eff20fec599ae-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "2a4c8fe07872ab0f4cc2c858-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "d8c63113be4eff20fec599ae-1"], ["step_added", 2, null]]');
INSERT INTO "traces" VALUES('cd1f027f15a0e34a2139382c','[{"kind":"task","text":"extra write"},{"kind":"step","calls":[{"tool":"cancel","args":{"order":1},"id":"call_1_0","observation":"Cancelled."}],"id":1,"parent":0,"depth":1,"model_calls":["9ac833deffa3fc201a1c96be-1"]},{"kind":"step","calls":[{"tool":"cancel","args":{"order":2},"id":"call_2_0","observation":"Cancelled."}],"id":2,"parent":1,"depth":2,"model_calls":["e695ffacefc768a8585678e8-1"]},{"kind":"answer","answer":"2","ending":"answered","id":3,"parent":2,"depth":3,"model_calls":["398bd682b15c874afd158344-1"]}]',3,'[["step_added", 0, null], ["model_call", null, "9ac833deffa3fc201a1c96be-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "e695ffacefc768a8585678e8-1"], ["step_added", 2, null], ["tool_call", 2, "call_2_0"], ["model_call", null, "398bd682b15c874afd158344-1"], ["step_added", 3, null]]');
INSERT INTO "traces" VALUES('454f2f6d83974f6c7f554872','[{"kind":"task","text":"wrong state"},{"kind":"step","calls":[{"tool":"cancel","args":{"order":2},"id":"call_1_0","observation":"Cancelled."}],"id":1,"parent":0,"depth":1,"model_calls":["55f382064a375e29073d22da-1"]},{"kind":"step","calls":[{"tool":"cancel","args":{"order":1},"id":"call_2_0","observation":"Cancelled."}],"id":2,"parent":1,"depth":2,"model_calls":["458be69d69f9364d33454cda-1"]},{"kind":"answer","answer":"2","ending":"answered","id":3,"parent":2,"depth":3,"model_calls":["6ac93cea14fb4770a500a258-1"]}]',3,'[["step_added", 0, null], ["model_call", null, "55f382064a375e29073d22da-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "458be69d69f9364d33454cda-1"], ["step_added", 2, null], ["tool_call", 2, "call_2_0"], ["model_call", null, "6ac93cea14fb4770a500a258-1"], ["step_added", 3, null]]');
INSERT INTO "traces" VALUES('fcdc97f9224febc054fa11e6','[{"kind":"task","text":"outage"}]',0,'[["step_added", 0, null]]');
INSERT INTO "traces" VALUES('6eb0efe332727373741a3341','[{"kind":"task","text":"filtered"}]',0,'[["step_added", 0, null]]');
INSERT INTO "traces" VALUES('09f167486777e0e80b56b00b','[{"kind":"task","text":"diverged"},{"kind":"step","calls":[{"tool":"clock","args":{},"id":"call_1_0","observation":"night"}],"id":1,"parent":0,"depth":1,"model_calls":["5cef505a016aa5b0fb9ea4a4-1"]}]',1,'[["step_added", 0, null], ["model_call", null, "5cef505a016aa5b0fb9ea4a4-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"]]');
INSERT INTO "traces" VALUES('17592fe9896989fb20459bad','[{"kind":"task","text":"declined"},{"kind":"step","calls":[{"tool":"clock","args":{},"id":"call_1_0","observation":"night"}],"id":1,"parent":0,"depth":1,"model_calls":["b4cbd7160a2c7b1c7b57e9bc-1"]},{"kind":"step","calls":[{"tool":"pay","args":{"euros":500},"id":"call_2_0","observation":"The user refused this call, so it did not run. Their reason: That is too much.","failed":true}],"id":2,"parent":1,"depth":2,"model_calls":["45cdb4a42359b1cac092cfcb-1"]}]',2,'[["step_added", 0, null], ["model_call", null, "b4cbd7160a2c7b1c7b57e9bc-1"], ["step_added", 1, null], ["tool_call", 1, "call_1_0"], ["model_call", null, "45cdb4a42359b1cac092cfcb-1"], ["step_added", 2, null], ["tool_call", 2, "call_2_0"]]');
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
INSERT INTO "variants" VALUES('act','act',0,'[]','','act','{"environment": null, "examples": "b11e26dcc862ec9f35b8a338", "host model": null, "instructions": "", "limits": {"max_cost": null, "max_observation": 8000, "max_seconds": null, "max_steps": 5, "max_tokens": 100000, "tool_timeout": 60.0}, "model": "scripted", "model options": {}, "output type": null, "seed": 0, "state": "state (source 755dcb64)", "tool calls": "auto", "tools": {"cancel": {"code": "cancel (source 61780a80)", "parameters": ["order"], "read-only": false}, "cancellations": {"code": "cancellations (source 9e526027)", "parameters": [], "read-only": true}, "clock": {"code": "clock (source 301cd128)", "parameters": [], "read-only": true}, "find": {"code": "find (source 264fd74c)", "parameters": ["key"], "read-only": true}, "pay": {"code": "pay (source 29e886df)", "parameters": ["euros"], "read-only": false}}}','{"approve": "approve (source cb6d2cc1)", "the code behind the checks": "approve 31877470\nstate 0adcbf25", "the code behind the environment": "", "the code behind the tools": "find 0aa1d54c\nmake_tools dc5b173e\npay a66d01e9", "the description of cancel": "Cancel an order.\n{\n \"additionalProperties\": false,\n \"properties\": {\n  \"order\": {\n   \"type\": \"integer\"\n  }\n },\n \"required\": [\n  \"order\"\n ],\n \"type\": \"object\"\n}", "the description of cancellations": "List the cancelled orders.\n{\n \"additionalProperties\": false,\n \"properties\": {},\n \"type\": \"object\"\n}", "the description of clock": "Tell the time.\n{\n \"additionalProperties\": false,\n \"properties\": {},\n \"type\": \"object\"\n}", "the description of find": "Find an order.\n{\n \"additionalProperties\": false,\n \"properties\": {\n  \"key\": {\n   \"type\": \"string\"\n  }\n },\n \"required\": [\n  \"key\"\n ],\n \"type\": \"object\"\n}", "the description of pay": "Pay a customer.\n{\n \"additionalProperties\": false,\n \"properties\": {\n  \"euros\": {\n   \"type\": \"integer\"\n  }\n },\n \"required\": [\n  \"euros\"\n ],\n \"type\": \"object\"\n}", "the examples": "", "the list of arguments bound to evaluator": "", "the list of arguments bound to make_tools": "", "the list of arguments bound to the tool find": "", "the list of arguments bound to the tool pay": "", "the list of arguments bound to verify": ""}',NULL,1,NULL,0,27);
COMMIT;
