"""Made-up movement, filmed by a made-up camera: what a model rehearses while it is taught."""
