"""One tree engine: single trees, forests and boosted trees."""
