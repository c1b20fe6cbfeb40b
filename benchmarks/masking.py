"""How many planted secrets get into a handoff note, and how much other text is masked.

python -m benchmarks.masking [FOLDER_OF_TRANSCRIPTS ...] [--show]

`--show` prints each shape that got through and each masked place, so that you can judge them.
"""

import argparse
import tempfile
import time
from pathlib import Path

import ctxlab
from ctxlab.analysis.handoff import handoff
from ctxlab.text.secrets import mask, secret_spans
from tests.support.planted import FOLDER, gets_through, plant, shapes
from tests.support.transcript import Transcript

VALUES_PER_SHAPE = 20


def note_on(text: str) -> str:
    """The handoff note of a session in which the user typed `text`."""
    transcript = Transcript()
    transcript.user(f"Fix the login.\n{text}")
    transcript.reply("Done.", 20_000)
    with tempfile.TemporaryDirectory() as folder:
        return handoff(transcript.load(Path(folder)))


def planted(file: str, show: bool) -> None:
    leaks, in_note = {}, 0
    for shape in shapes(file):
        tries = [plant(shape, seed) for seed in range(VALUES_PER_SHAPE)]
        leaks[shape] = sum(gets_through(secret, mask(text), text) for text, secret in tries)
        text, secret = tries[0]
        in_note += gets_through(secret, note_on(text), text)
    print(
        f"{file}: {sum(leaks.values())} of {len(leaks) * VALUES_PER_SHAPE:,} secrets get through "
        f"the mask, in {sum(map(bool, leaks.values()))} of {len(leaks)} shapes. "
        f"With one value a shape, {in_note} reach the note."
    )
    for shape, count in leaks.items():
        if show and count:
            print(f"  {count:>2}  {shape!r}")


def harmless(folder: Path, show: bool) -> None:
    texts: set[str] = set()
    for path in sorted(folder.rglob("*.jsonl")):
        try:
            texts |= {block.text for block in ctxlab.load(path).blocks.values()}
        except ctxlab.TranscriptError as error:
            print(f"  skipped: {error}")
    started = time.process_time()
    places = [(text, *span) for text in sorted(texts) for span in secret_spans(text)]
    seconds, size = time.process_time() - started, sum(map(len, texts))
    masked = sum(end - start for _, start, end in places)
    print(
        f"{folder.name}: {len(places)} places, {masked:,} of {size:,} characters "
        f"({masked / size:.4%}); {size / seconds / 1e6:.1f} million characters a CPU second."
    )
    for text, start, end in places if show else ():
        print(f"  {text[max(0, start - 40) : start]!r} {text[start:end][:50]!r}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--show", action="store_true")
    args = parser.parse_args()
    for path in sorted(FOLDER.glob("planted_secrets*.txt")):
        planted(path.name, args.show)
    for folder in args.folders:
        harmless(folder, args.show)
