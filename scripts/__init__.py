"""Benchmarks, accuracy checks and the recipe of the shipped models."""
