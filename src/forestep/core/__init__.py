"""Steps, graphs, events, limits, errors and the protocols that the other packages meet. No I/O."""
