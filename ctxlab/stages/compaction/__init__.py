"""The parts of a compaction, shared by /compact and by the stages that compact.

split.py                        which blocks stay
shown.py, parts.py, writing.py  the rest goes to a summariser
draft.py                        that text, with what it replaces and what stays
restore.py, hooks.py            what comes back
layout.py                       the new context
transaction.py                  all of that as one event, or none
"""
