"""A session's work goes on: with another agent now, or in the session itself once its quota is back."""
