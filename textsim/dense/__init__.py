"""Dense vectors for texts and words."""
