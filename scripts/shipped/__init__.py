"""The recipe of the shipped models: `python -m scripts.shipped --help`."""
