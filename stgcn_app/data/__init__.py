"""Data set readers, sampling, features and augmentation."""
