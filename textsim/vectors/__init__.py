"""From terms to sparse matrices."""
