"""Neural networks. To follow backpropagation, read passes.py, then steps.py."""
