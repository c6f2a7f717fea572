"""Why episodes failed: groups of failures, each with a suggestion."""
