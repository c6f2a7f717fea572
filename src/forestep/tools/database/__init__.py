"""The `sql` tool, and its engines for SQLite, CSV files, PostgreSQL and MySQL."""
