"""Exact top-k ranking, with explanations and highlights."""
