"""Ways to minimise any objective.

Each method is a generator that yields once an iteration, and ends when it can do no better. So the
caller decides how long to go on, and can check a deadline or a validation loss in between.
"""
