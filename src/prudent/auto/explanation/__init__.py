"""What the model leans on, and whether it underfits or overfits."""
