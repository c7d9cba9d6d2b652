"""Experiments, the runner, the result store, timing and the command line."""
