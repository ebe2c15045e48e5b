"""From a video file to a `Recording`, and the cache of those."""
