"""Draws docs/images/ in real JupyterLab. Run from the repository: python -m docs.make_images

It shows only built-in scenarios and the generated sample, never anyone's transcript.
"""

from io import BytesIO
from pathlib import Path

from PIL import Image

import ctxlab
from ctxlab.present.scene import scene_of
from tests.support.jupyter import chromium, serve

IMAGES = Path(__file__).parent / "images"
WIDTH, JUPYTER_MARGINS = 900, 190
SETUP = "import ctxlab\nfrom ctxlab.widgets import *\nshop = ctxlab.run('shop')"
GALLERY = {
    "lab": "Lab(shop)",
    "messages": "MessagesArray(shop, shop.compactions[0])",
    "reservoir": "Reservoir(shop, shop.compactions[1])",
    "stepper": "StageStepper(shop)",
    "flow": "LifecycleFlow(shop)",
    "diff": "CompactionDiff(shop)",
    "timeline": "Timeline(ctxlab.run('research'))",
    "facts": "FactSurvival(shop)",
    "comparison": "PolicyComparison(shop)",
    "memory": "MemoryBrowser(shop)",
    "questions": "Lab(ctxlab.sample(), tab='filled')",
}
STRIDE = 16  # steps from one frame of the animation to the next
FRAME_MS, HOLD_MS = 260, {"compact": 2_600, "thin": 900}


def shoot(view):
    view.wait_for()
    view.page.wait_for_timeout(100)  # a frame, in which it asks Python for what it needs
    view.page.wait_for_selector(".cx-waiting", state="detached")
    view.page.evaluate("document.activeElement.blur()")
    return Image.open(BytesIO(view.screenshot())).convert("RGB")


def gallery(notebook):
    for name, source in GALLERY.items():
        picture = shoot(notebook.run(1, source).locator(".cx"))
        picture.save(IMAGES / f"{name}.png", optimize=True)


def animation(notebook):
    """From just before the first compaction, so that the first frame is a full window."""
    scene = scene_of(ctxlab.run("shop"))
    holds = {mark.step: HOLD_MS[mark.symbol] for mark in scene.marks if mark.symbol in HOLD_MS}
    first, second = [mark.step for mark in scene.compactions][:2]
    holds |= {first - 1: 1_200, second - 1: 1_200}
    steps = sorted(step for step in {*range(first, second, STRIDE), *holds})
    steps = [step for step in steps if first - 1 <= step <= second]
    steps = [*range(first - 5 * STRIDE, first - 1, STRIDE), *steps]
    lab, frames = notebook.run(1, "Lab(shop)").locator(".cx"), []
    for step in steps:
        lab.locator(".cx-slider").fill(str(step))
        frames.append(shoot(lab))
    sheet = Image.new("RGB", (frames[0].width * 2, frames[0].height))
    for x, frame in enumerate((frames[0], frames[-1])):
        sheet.paste(frame, (x * frame.width, 0))
    # One palette for all frames, so that the file keeps only what changes.
    palette = sheet.quantize(96, Image.Quantize.MAXCOVERAGE, kmeans=1)
    head, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    times = [holds.get(step, FRAME_MS) for step in steps]
    head.save(IMAGES / "lab.gif", save_all=True, append_images=rest, duration=times, loop=0)


def main():
    IMAGES.mkdir(exist_ok=True)
    with chromium() as browser, serve(browser) as jupyter:
        size = {"width": WIDTH + JUPYTER_MARGINS, "height": 1500}
        notebook = jupyter.open([SETUP, ""], reduced_motion="reduce", **size)
        notebook.run(0)
        gallery(notebook)
        animation(notebook)
        assert not notebook.errors, notebook.errors
        notebook.close()


if __name__ == "__main__":
    main()
