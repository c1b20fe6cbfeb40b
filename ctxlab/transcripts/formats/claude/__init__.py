"""Claude Code's transcripts: `<config>/projects/<project>/<session>.jsonl`.

records.py     the fields that are read
user_rows.py   what a row's flags and attachments add to who spoke
thread.py      links one agent's rows into a tree
walk.py        derives each call's context from that tree
agents.py      finds the sub-agents
reader.py      puts these together
stream.py      the same rows, as the Agent SDK prints them
"""
