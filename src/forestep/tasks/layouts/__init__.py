"""The conventions of other tools' task files. What a task cannot honour is refused by name."""
