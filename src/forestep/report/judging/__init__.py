"""A model's opinion of stored runs."""
