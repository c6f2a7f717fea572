"""Turning stored runs into tables and a verdict."""
