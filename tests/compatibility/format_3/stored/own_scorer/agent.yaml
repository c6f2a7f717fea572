# The winner of this run. The next evaluation replaces this file, unless you edit it. 04e701e9
# Pass model to Agent.from_file, since a file cannot hold that.
version: 1
strategy: act
calculator: false
needs:
- model
