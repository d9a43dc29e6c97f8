"""Questions to one commit: search, duplicates, facets and classification."""
