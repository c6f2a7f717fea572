"""A finished episode in, its score out."""
