"""The parts of the `instructions` method."""
