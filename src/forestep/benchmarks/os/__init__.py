"""AgentBench's tasks for a bash shell."""
