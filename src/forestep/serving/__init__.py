"""An agent behind HTTP: OpenAI's chat completions, MCP, and the approval of paused writes."""
