"""Running episodes on a Ray cluster. Workers run them, and the driver alone writes the stored run."""
