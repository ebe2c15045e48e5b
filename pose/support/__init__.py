"""Errors, files and parallel work, for the rest of the project too."""
