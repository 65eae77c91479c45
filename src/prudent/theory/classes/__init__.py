"""Classes of hypotheses: the one interface, and the ready-made ones."""
