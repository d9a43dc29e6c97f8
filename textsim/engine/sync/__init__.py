"""Bring an index into line with files and folders."""
