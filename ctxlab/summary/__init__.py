"""Summarisers and session notes."""
