"""How a path is written for the model: as text, as native tool calls, or as one whole solution."""
