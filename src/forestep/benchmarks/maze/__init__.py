"""Generated mazes, seen one room at a time."""
