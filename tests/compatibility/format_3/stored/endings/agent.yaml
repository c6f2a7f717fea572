# The winner of this run. The next evaluation replaces this file, unless you edit it. 9c54b8db
# Pass model to Agent.from_file, since a file cannot hold that.
version: 1
strategy: act
tools:
- ../shop.py:find
- ../shop.py:pay
make_tools: ../shop.py:make_tools
state: ../shop.py:state
approve: ../shop.py:approve
max_steps: 5
max_tokens: 100000
needs:
- model
