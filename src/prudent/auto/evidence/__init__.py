"""How far to trust the model: estimates, intervals, and scores on later rows."""
