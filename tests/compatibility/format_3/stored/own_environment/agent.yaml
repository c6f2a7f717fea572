# The winner of this run. The next evaluation replaces this file, unless you edit it. 7742ffab
# Pass model to Agent.from_file, since a file cannot hold that.
version: 1
strategy: act
host_model: openai:host
calculator: false
env: ../shop.py:Till
env_options:
  euros: 2
needs:
- model
