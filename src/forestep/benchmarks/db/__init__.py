"""AgentBench's tasks on one table, in a throwaway database.

Beside the differences from upstream that docs/benchmarks.md lists: SQLite compares text without case, the model is
told which engine it has, and statements are tool calls that keep their line breaks. On a server the database has a
random name, and an error shows its message without its number.
"""
