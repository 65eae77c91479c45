"""What in a table would make a model look better than it is."""
