"""Classifiers: k nearest neighbours and ID3."""
