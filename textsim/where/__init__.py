"""Metadata filters, and how a column's cells are read as numbers, dates or text."""
