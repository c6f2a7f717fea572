# It names no model: give --model, or set FORESTEP_MODEL.
strategy: react
instructions_file: policy.md
tools: [store.py]
max_steps: 8
