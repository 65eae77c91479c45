"""The main job: from a table to a model and an estimate of its error."""
