"""DBSCAN, and the k-distance graph that suggests its eps."""
