"""MediaPipe's pose networks as an estimator."""
