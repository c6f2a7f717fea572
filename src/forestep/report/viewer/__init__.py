"""The viewer: one page, served from stored runs or written as a file."""
