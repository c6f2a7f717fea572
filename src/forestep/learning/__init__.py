"""Making a better agent: one package a method."""
