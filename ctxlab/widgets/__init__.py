"""Interactive views of a trace."""
