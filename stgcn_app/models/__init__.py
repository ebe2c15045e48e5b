"""The networks as plain modules, and the checkpoint file."""
