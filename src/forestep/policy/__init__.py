"""What the model writes for one step: graph in, prompt out; reply in, step out."""
