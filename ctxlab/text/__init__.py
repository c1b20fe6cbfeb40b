"""Words, sentences and search, and how text and numbers are shown."""
