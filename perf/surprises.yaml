# For perf/surprises.py. Each call has kinds of outcome that exclude each other, and results of each kind.
# A model wrote them. The check's prompt and threshold were chosen on `development` alone.
development:
  'find_flight({"code": "LH441"})':
    the flight is on time: ['{"code": "LH441", "status": "on time"}', 'LH441 leaves at 09:40, as scheduled.']
    the flight is delayed: ['{"code": "LH441", "status": "delayed", "minutes": 95}', 'LH441 now leaves two hours late.']
    the flight is cancelled: ['{"code": "LH441", "status": "cancelled"}', 'LH441 will not fly today.']
    no flight is found: ['No flight has that code.', '{"matches": 0}']
  'sql({"query": "SELECT email FROM staff WHERE name = ''Ines''"})':
    one email address comes back: ["email\nines@example.org", "email\ni.moreau@example.com"]
    several rows come back: ["email\nines@example.org\nines.k@example.org\nip@example.org", "email\na@example.org\nb@example.org"]
    no rows come back: ['No rows.', '[]']
  'open the fridge':
    the fridge holds milk: ['You open the fridge. In it, you see a carton of milk.', 'Inside are some milk and two eggs.']
    the fridge is empty: ['You open the fridge. In it, you see nothing.', 'There is nothing inside.']
    the fridge is locked: ['The door will not move: it has a padlock.', 'The fridge is locked.']
  'run_tests({"path": "tests/"})':
    all the tests pass: ['48 passed in 2.1s', 'OK (112 tests)']
    some tests fail: ['3 failed, 45 passed in 2.4s', 'FAILED (failures=2)']
    no tests are found: ['no tests ran in 0.01s', 'collected 0 items']
  'weather({"city": "Porto"})':
    it is sunny: ['{"sky": "clear", "celsius": 24}', 'Sunshine all day, 22 degrees.']
    it is raining: ['{"sky": "heavy rain", "celsius": 13}', 'Showers until the evening.']
    several cities have that name: ['Which one? Porto (Portugal), Porto (Brazil), Porto (Corsica).', '{"ambiguous": ["Porto, PT", "Porto, BR"]}']
  'calculator({"expression": "a / b"})':
    a number comes back: ['17.25', '4096']
    an error comes back: ['invalid syntax', 'division by zero']
    a question comes back: ['What are the values of a and b?', 'Do you want whole numbers or decimals?']
  'reserve_table({"people": 4, "time": "19:00"})':
    the table is booked: ['Confirmed: table 12 at 19:00.', '{"booking": "R-2210", "confirmed": true}']
    the restaurant is full: ['Sorry, we have no free table tonight.', '{"confirmed": false, "reason": "fully booked"}']
    a deposit is needed first: ['Please pay 40 euros in advance to hold the table.', '{"confirmed": false, "deposit_due": 40}']
  'read_file({"path": "notes.txt"})':
    the text of the file comes back: ['Monday: call the plumber. Tuesday: buy stamps.', 'Meeting moved to room 4. Bring the plans.']
    the file does not exist: ['notes.txt: No such file or directory', 'File not found.']
    access is denied: ['notes.txt: Permission denied', 'You may not read this file.']
  'sql({"query": "SELECT COUNT(*) FROM tickets WHERE open = 1"})':
    a number comes back: ["COUNT(*)\n27", '[(311,)]']
    an error comes back: ['no such table: tickets', 'near "WHERE": syntax error']
    a list of names comes back: ["name\nAda\nBo\nCyrus", "[('Ada',), ('Bo',)]"]
  'check_balance({"account": "A-17"})':
    there is money in the account: ['{"balance": 1520.4}', 'The balance is 86 dollars.']
    the account is overdrawn: ['{"balance": -240.0, "overdrawn": true}', 'The account is 75 dollars in debt.']
    the account is closed: ['This account was closed in March.', '{"state": "closed"}']
test:
  'get_order({"id": 118})':
    the order has been shipped: ['{"id": 118, "status": "shipped"}', 'Order 118 left the warehouse on Tuesday.']
    the order is still being packed: ['{"id": 118, "status": "packing"}', 'Order 118 is being put in its box.']
    the order was cancelled: ['{"id": 118, "status": "cancelled"}', 'The customer called off order 118.']
    the order is not found: ['There is no order 118.', '{"found": false}']
  'sql({"query": "SELECT price FROM products WHERE name = ''lamp''"})':
    a price comes back: ["price\n34.5", '[(19.99,)]']
    no rows come back: ['No rows.', '[]']
    an error comes back: ['no such column: price', 'database is locked']
  'sql({"query": "UPDATE members SET town = ''Leeds'' WHERE id = 7"})':
    one row is changed: ['Done. Rows changed: 1.', 'UPDATE 1']
    no row is changed: ['Done. Rows changed: 0.', 'UPDATE 0']
    many rows are changed: ['Done. Rows changed: 412.', 'UPDATE 96']
    the change is not allowed: ['The database is read-only.', 'permission denied for table members']
  'search_web({"query": "height of Mount Elgon"})':
    a page gives the height: ['Mount Elgon rises to 4,321 metres.', '1. Elgon - facts: summit 4321 m.']
    nothing is found: ['Your search did not match any page.', '0 results']
    the service asks me to wait: ['Too many requests. Try again in 60 seconds.', 'Rate limit reached.']
  'go to the drawer':
    I see a key: ['The drawer is open. In it, you see a key.', 'A small brass key lies in the drawer.']
    the drawer is closed: ['The drawer is closed.', 'You arrive at the drawer, which is shut.']
    the drawer is open and empty: ['The drawer is open. In it, you see nothing.', 'The open drawer holds nothing at all.']
  'bash({"command": "systemctl status nginx"})':
    the service is running: ['Active: active (running) since Mon 08:14', 'nginx is up, pid 812.']
    the service is stopped: ['Active: inactive (dead)', 'nginx is not running.']
    the service is not installed: ['Unit nginx.service could not be found.', 'nginx: unrecognized service']
  'check_stock({"sku": "MUG-2"})':
    the item is in stock: ['{"sku": "MUG-2", "available": 48}', 'We have 12 on the shelf.']
    the item is sold out: ['{"sku": "MUG-2", "available": 0}', 'Out of stock until June.']
    the code is unknown: ['MUG-2 is not in the catalogue.', '{"problem": "unknown sku"}']
  'send_email({"to": "kim@example.org"})':
    the email is sent: ['Message delivered to kim@example.org.', '{"sent": true}']
    the address is rejected: ['550 mailbox does not exist', '{"sent": false, "reason": "invalid address"}']
    I must log in first: ['Your session has expired. Please sign in.', '401 Unauthorized']
  'free_slots({"day": "Friday"})':
    some free times come back: ['["09:00", "11:30", "15:00"]', 'Friday is free at 10:00 and at 16:00.']
    the day is fully booked: ['No free time on Friday.', '{"slots": [], "note": "fully booked"}']
    the calendar is private: ['You do not have access to this calendar.', '{"visibility": "private"}']
  'git({"command": "merge feature"})':
    the merge succeeds: ['Fast-forward, 3 files changed.', "Merge made by the 'ort' strategy."]
    there is a conflict: ['CONFLICT (content): Merge conflict in app.py', 'Automatic merge stopped; fix conflicts and commit.']
    the branch does not exist: ['merge: feature - not something we can merge', 'No branch is called feature.']
  'refund({"order": 204})':
    the refund is made: ['Refunded 59.00 to the card.', '{"refund": "R-77", "state": "paid"}']
    the order is too old for a refund: ['Refunds are only possible within 30 days.', '{"refunded": false, "reason": "past the deadline"}']
    a manager must approve it: ['Waiting for approval by a manager.', '{"state": "needs supervisor approval"}']
  'find_customer({"name": "Lee"})':
    one customer is found: ['{"id": 52, "name": "Sam Lee"}', 'Customer 9: Mina Lee, Bristol.']
    several customers are found: ['[{"id": 52, "name": "Sam Lee"}, {"id": 9, "name": "Mina Lee"}]', '14 customers have that name.']
    no customer is found: ['Nobody is called Lee.', '[]']
  'convert({"amount": 100, "to": "JPY"})':
    an amount in yen comes back: ['15,420 JPY', '{"amount": 15420, "currency": "JPY"}']
    the currency is not supported: ['We do not convert to JPY.', '{"problem": "unsupported currency"}']
    the service is down: ['503 Service Unavailable', 'Closed for maintenance until 04:00.']
  'http_get({"url": "https://example.org/report"})':
    the report comes back: ['<h1>Annual report</h1><p>Sales rose by 4%.</p>', 'Report 2024: revenue 3.1 million, costs 2.7 million.']
    the page is not found: ['404 Not Found', 'This page does not exist.']
    the page has moved: ['301 Moved Permanently: /archive/report', 'The report now lives at another address.']
  'ask the host whether the man knew the woman':
    the host says yes: ['Yes.', 'Yes, he did.']
    the host says no: ['No.', 'No, he did not.']
    the host says it is irrelevant: ['Irrelevant.', 'That does not matter to the story.']
  'pay_invoice({"number": 3301})':
    the payment goes through: ['Payment of 410.00 accepted.', '{"paid": true, "receipt": "P-19"}']
    the card is declined: ['The bank refused the card.', '{"paid": false, "reason": "card declined"}']
    the invoice was already paid: ['Invoice 3301 was settled last week.', '{"note": "already paid"}']
