"""Duplicates: which documents are grouped, and which of a group are dropped."""
