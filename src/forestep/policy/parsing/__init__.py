"""Reading a model's reply as a step."""
