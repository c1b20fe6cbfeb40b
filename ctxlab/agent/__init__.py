"""A small coding agent: its loop, tools, models and scenarios."""
