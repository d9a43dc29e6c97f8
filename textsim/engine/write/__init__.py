"""Changes to an index: batches of documents become segments."""
