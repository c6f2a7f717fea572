"""Adding to an agent's instructions and its tools' descriptions from its failures. It starts in `method`."""
