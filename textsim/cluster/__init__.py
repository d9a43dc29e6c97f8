"""The threshold join, DBSCAN and groups of duplicates."""
