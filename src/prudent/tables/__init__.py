"""Files in and out, the schema, and columns as numbers and bins."""
