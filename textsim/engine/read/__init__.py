"""One commit of an index, and what is derived from it."""
