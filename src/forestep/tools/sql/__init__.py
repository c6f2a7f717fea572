"""Talking to SQLite and MySQL, for the `sql` tool and the database environment alike.

Nothing here decides what a statement may do. Those rules differ, and stand in `tools/database/` and
`environments/database/`.
"""
