"""Making a better agent: the `loop` behind `improve`, and its methods `examples`, `instructions` and `weights`."""
