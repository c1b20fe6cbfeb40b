"""Marks text as not the user's."""


def as_reminder(text: str) -> str:
    """`text` inside the tag that tells a model that the user did not write it."""
    _, end, after = text.partition("</system-reminder>")
    if text.startswith("<system-reminder>") and end and not after.strip():
        return text
    inert = text.replace("</system-reminder>", "<\\/system-reminder>")  # or it could end the mark
    return f"<system-reminder>\n{inert}\n</system-reminder>"
