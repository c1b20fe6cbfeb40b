"""Predictions and exercise checks for the lessons."""
