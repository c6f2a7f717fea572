"""AgentBench's tasks on one table, in a throwaway database."""
