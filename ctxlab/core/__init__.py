"""The vocabulary that every other layer speaks: blocks, events, the view and the trace."""
