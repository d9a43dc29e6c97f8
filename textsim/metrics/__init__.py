"""Each measure, defined once."""
