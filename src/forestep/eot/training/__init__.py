"""Collecting graphs, and training and probing the encoder."""
