"""The parts of a compaction, shared by /compact and by the stages that compact.

split.py chooses what stays, and writing.py has the rest summarised: that is a draft.py.
restore.py brings files and skills back, layout.py puts the parts together, and transaction.py
makes all of that one event, or none.
"""
