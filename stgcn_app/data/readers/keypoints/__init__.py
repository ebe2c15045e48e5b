"""Keypoints from other pose estimators, as people really save them."""
