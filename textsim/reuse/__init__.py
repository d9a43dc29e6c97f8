"""Passages that documents share, found exactly."""

MIN_LENGTH = 50
