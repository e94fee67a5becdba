"""From image files to environments of pixels or of cached features."""
