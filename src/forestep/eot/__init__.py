"""The Encoder of Thoughts: a graph network that shows the search graph to the model."""
