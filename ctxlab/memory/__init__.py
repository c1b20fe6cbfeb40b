"""What lives outside the conversation: CLAUDE.md, memory, skills and hooks."""
