"""Classical planning: STRIPS problems from PDDL files, as a world."""
