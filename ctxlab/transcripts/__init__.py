"""Readers that turn a saved conversation into a trace."""
