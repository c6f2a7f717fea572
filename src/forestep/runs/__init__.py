"""The stored run: its writer, its reader, and the journal that resumes an episode."""
