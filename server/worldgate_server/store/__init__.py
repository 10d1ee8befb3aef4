"""Turns requests into calls of the scripts in lua/, and their answers into responses."""
