"""The spatio-temporal graph of a skeleton."""
