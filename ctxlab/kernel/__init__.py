"""The ctxlab kernel."""
