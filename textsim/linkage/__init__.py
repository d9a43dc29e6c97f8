"""Record linkage: the fuzzy join of two lists or tables of names."""
