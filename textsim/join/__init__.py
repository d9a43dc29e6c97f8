"""The similarity join: every pair of sparse rows that reaches a threshold, found exactly."""
