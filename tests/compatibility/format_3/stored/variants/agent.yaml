# The winner of this run. The next evaluation replaces this file, unless you edit it. 3ac97de7
# It was evaluated by an earlier command. The files that it names may have changed since.
version: 1
model: openai:mock
strategy: react
tools:
- ../shop.py:price
tool_calls: text
