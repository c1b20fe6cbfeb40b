"""The parts of a compaction, shared by /compact and by the stages that compact.

split.py chooses what stays, writing.py has the rest summarised, restore.py brings files and
skills back, and transaction.py makes all of that one event, or none.
"""
