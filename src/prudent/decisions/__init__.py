"""From predictions to actions: least risk, reasons, and what to find out first."""
