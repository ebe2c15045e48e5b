"""A drawn figure with known joints, for the demo and the tests."""
