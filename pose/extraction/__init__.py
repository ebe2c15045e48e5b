"""From a video file to a `Recording`, and the cache of those."""

EXTRACTOR_REVISION = 3  # raise it when poses found before should be found again
