"""One axis-aligned rectangle for each class."""
