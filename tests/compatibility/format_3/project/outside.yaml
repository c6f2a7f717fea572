model: openai:mock
strategy: act
shell: .
mcp:
  - {command: "${PYTHON}", args: [wiki.py]}
