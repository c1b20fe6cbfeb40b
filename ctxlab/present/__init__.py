"""What to show: each picture is worked out here, once, as sizes and finished words.

The widgets' JavaScript, the SVG stills and the plotly figures only paint what they get from here.
They choose pixels and colours, and never decide what a number is or what it is called.

    labels.py       the names of kinds, origins and blocks
    sizes.py        arithmetic that the pictures share
    rows.py         each block's stay in the context
    marks.py        what each event is called
    scene.py        the context at every step: its blocks, its layers and its caption
    timeline.py     the whole session as a stacked chart
    flow.py         where the tokens went
    compaction.py   one compaction, before beside after
    rankings.py     what filled the window, by tool and by file
    bill.py         the cost of each call, and the bill
    causes.py       the bill by cause, as tables (sections.py)
    facts.py        each fact's state over time
    gates.py        each request at the four gates
    comparison.py   several policies side by side
    memory.py       the memory store's files
    history.py      many sessions, as tables (and weeks.py, as a chart)
    status.py       the line over a session that is being followed
"""
