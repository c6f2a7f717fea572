"""A throwaway Linux system, with no way to the host's files, network or processes."""
