# Pass model to Agent.from_file, since a file cannot hold that.
version: 1
strategy: preact
tools:
- forestep.tools.calculator:calculator
instructions: Double it.
memory: learned/examples-1b82be30/memory.json
needs:
- model
