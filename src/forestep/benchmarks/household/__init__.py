"""ALFWorld: household chores as text games, each in a process of its own."""
