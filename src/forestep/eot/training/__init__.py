"""The paper's "Encoder Training": `collect` searches, cut them into `examples`, and minimise the `loss` on those."""
