"""Errors, findings, compiled kernels, threads and deadlines."""
