"""The command line and what it draws."""

# An install needs 3.14. From a checkout, skeleton work also runs on GPU servers' older Python.
PYTHON_FOR_VIDEO, PYTHON_FOR_SKELETONS = (3, 14), (3, 12)
