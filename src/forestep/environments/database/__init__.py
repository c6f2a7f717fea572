"""One table in a throwaway database, on SQLite or on a MySQL server."""
