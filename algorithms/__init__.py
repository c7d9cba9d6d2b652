"""Offline RL methods, one to a file, over a few shared parts."""
