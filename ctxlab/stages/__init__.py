"""The flood-control stages, one to a file."""
