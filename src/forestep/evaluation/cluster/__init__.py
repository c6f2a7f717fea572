"""Running episodes on a Ray cluster. Workers play them, and the driver alone writes the store."""
