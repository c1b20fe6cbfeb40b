"""One reader for each format. `FORMATS` in ../loading.py lists them.

To add a format:

1. Write a module here with two functions.

   `recognises(record: Json) -> bool` is shown the file's first JSON objects, one at a time (its
   lines, the items of its array, or the one object that it is), and says if one is of this format.

   `read(source: Source) -> Trace` reads the file. If it is a list of messages, turn each into a
   `SavedMessage` and leave the rest to `read_conversation`; pydantic_ai.py is a short example, and
   chat.py reads a list inside one object. If the context can also be rewound, tell a `LogBuilder`
   what happened, as codex.py does.

2. Add its name to `FORMATS` in ../loading.py, before any format that would also recognise it.

3. Add a test to tests/transcripts/test_other_formats.py, and a row to docs/transcripts.md.

A reader does not size a block or price a call, and speakers.py decides who spoke from the role and
the text. Set `SavedMessage.origin` only where the file itself marks a message as a program's.
"""
