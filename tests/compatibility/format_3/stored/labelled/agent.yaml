# The winner of this run. The next evaluation replaces this file, unless you edit it. 820d8743
version: 1
model: openai:mock
strategy: react
tools:
- ../shop.py:price
