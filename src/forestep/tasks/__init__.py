"""Task files in, tasks out."""
