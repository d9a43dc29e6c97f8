"""The exact threshold join of sparse rows."""
