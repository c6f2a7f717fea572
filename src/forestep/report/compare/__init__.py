"""Statistics that compare variants, and the verdict and the gate that rest on them."""
