"""The views' speed in real JupyterLab.

Run from the repository: python -m benchmarks.scrub_speed [TRANSCRIPT]
The policy panel is timed on that transcript, or else on the sample.
"""

import statistics
import sys
import time
from pathlib import Path

from tests.support.jupyter import chromium, serve

MESSAGES, MOVES, RERUNS = 10_000, 20, 50
SETUP = f"""
import gc, html, tracemalloc, ipywidgets, ctxlab
from ctxlab.widgets import Lab, MessagesArray
from tests.support.traces import long_chat
trace = long_chat({MESSAGES})
"""
# The same rows as one HTML widget. They are rendered beforehand, which favours it.
PLAIN = """
rows = [
    f"<div>{b.role} {b.kind} {html.escape(b.text)} {b.tokens}</div>"
    for b in trace.blocks.values()
]
slider, plain = ipywidgets.IntSlider(max=len(rows)), ipywidgets.HTML()
def draw(change):
    box = f'<div data-step={change.new} style="height:312px;overflow:auto">'
    plain.value = box + "".join(rows[: change.new]) + "</div>"
slider.observe(draw, "value")
ipywidgets.VBox([slider, plain])
"""
COUNT = """
gc.collect()
print(len(ipywidgets.widgets.widget._instances), tracemalloc.get_traced_memory()[0])
"""

# A task posted from inside a frame runs once that frame has been painted.
MEASURE = """async ([output, steps, isPlain]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const painted = () => new Promise((done) => setTimeout(done));
  const times = [];
  for (const step of steps) {
    await new Promise((done) => setTimeout(done, 200));
    const start = performance.now();
    if (isPlain) {
      const slider = output.querySelector(".noUi-target").noUiSlider;
      slider.set(step, false);
      const handle = slider.target.querySelector(".noUi-handle");
      handle.dispatchEvent(new KeyboardEvent("keydown", {key: "Right"}));
    } else {
      const slider = output.querySelector(".cx-slider");
      slider.value = step + 1;
      slider.dispatchEvent(new Event("input"));
    }
    do await frame(); while (!output.querySelector(`[data-step="${step + 1}"]`));
    await painted();
    times.push(performance.now() - start);
  }
  return times;
}"""


def scrub(notebook, source, last, is_plain=False):
    output = notebook.run(1, source)
    output.locator(".noUi-target" if is_plain else ".cx-preview >> text=Message").first.wait_for()
    notebook.page.wait_for_selector(".cx-waiting", state="detached")
    steps = [last - 2 - 7 * move for move in range(MOVES)]
    times = notebook.page.evaluate(MEASURE, [output.element_handle(), steps, is_plain])
    return statistics.median(times), max(times)


def first_picture(jupyter):
    notebook = jupyter.open(['import ctxlab\nctxlab.Lab(ctxlab.run("shop"))'])
    start = time.perf_counter()
    notebook.run(0).locator(".cx-tank").wait_for()
    seconds = time.perf_counter() - start
    notebook.close()
    return seconds


def policy_move(notebook):
    """From a click on a stage's box to the redrawn Lab."""
    trace = (
        f"ctxlab.load({str(Path(sys.argv[1]).resolve())!r})" if sys.argv[1:] else "ctxlab.sample()"
    )
    replay = "lab.panel.preset.value = 'flood'; lab.panel.apply()"
    output = notebook.run(1, f"lab = Lab({trace}, tuning=True); {replay}; lab")
    output.locator(".cx-sankey").wait_for()
    script = """async (output) => {
      const marks = () => output.querySelector(".cx-track svg").innerHTML;
      const [before, start] = [marks(), performance.now()];
      output.querySelectorAll(".cx-policy input[type=checkbox]")[1].click(); // micro-compaction
      do await new Promise(requestAnimationFrame); while (marks() === before);
      const time = performance.now() - start;
      await new Promise((done) => setTimeout(done, 1500));
      return time;
    }"""
    return statistics.median(output.evaluate(script) for _ in range(7))


def rerun(notebook):
    """Open widgets, Python's bytes and the page's bytes, after a warm-up and after many runs."""
    notebook.run(1, "tracemalloc.start(); shop = ctxlab.run('shop')")
    devtools = notebook.page.context.new_cdp_session(notebook.page)
    for runs in (3, RERUNS):
        for _ in range(runs):
            notebook.run(1, "Lab(shop)").locator(".cx-sankey").wait_for()
        widgets, held = map(int, notebook.printed(2, COUNT).split())
        devtools.send("HeapProfiler.collectGarbage")
        yield widgets, held, devtools.send("Runtime.getHeapUsage")["usedSize"]


def main():
    with chromium() as browser, serve(browser) as jupyter:
        print(f"First cell to picture: {first_picture(jupyter):.2f} s")
        notebook = jupyter.open([f"import sys; sys.path[:0] = {sys.path[:1]}" + SETUP, "", ""])
        notebook.run(0)
        last = MESSAGES * 3 // 2
        timed = {
            "MessagesArray": scrub(notebook, "MessagesArray(trace)", last),
            "Lab": scrub(notebook, "Lab(trace)", last),
            "HTML widget": scrub(notebook, PLAIN, MESSAGES, is_plain=True),
        }
        print(f"Slider to paint with {MESSAGES:,} messages, over {MOVES} moves:")
        for name, (median, worst) in timed.items():
            print(f"  {name:<14} median {median:5.0f} ms, worst {worst:5.0f} ms")
        print(f"Policy panel, click to redraw: median {policy_move(notebook):.0f} ms")
        widgets, python, page = (b - a for a, b in zip(*rerun(notebook), strict=True))
        print(
            f"Left by {RERUNS} runs of a cell: {widgets} widgets, "
            f"{python / 1e6:.1f} MB in Python, {page / 1e6:.1f} MB in the page"
        )
        notebook.close()


if __name__ == "__main__":
    main()
