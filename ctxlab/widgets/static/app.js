// The state that all views share, and the loop that draws them.
//
// A `host` connects it to Python or to a saved page: get(name), set(name, value), watch(callback)
// and ask(part, argument, withText). The scene is here from the start, so scrubbing asks for nothing.

const VIEWS = {};
const KEPT_WHILE_WAITING = new Set(["labels", "flow", "rankings", "cost", "bill"]); // better a moment old than a flicker

class App {
  constructor(host, element) {
    Object.assign(this, {
      host,
      element,
      memories: {},
      memos: new Map(),
      parts: new Map(),
      stale: new Map(),
      asked: new Set(),
    });
    this.root = element.appendChild(document.createElement("div"));
    this.root.className = "cx";
    for (const type of ["keydown", "keyup", "pointerdown", "focusin"])
      this.root.addEventListener(type, (event) => this.claimKeys(event), true);
    this.resizes = new ResizeObserver(() => this.root.clientWidth !== this.width && this.redraw());
    this.resizes.observe(this.root);
    host.watch(() => this.redraw());
    this.draw();
  }

  /** Plain keys are the view's, or Jupyter would take the arrows. Ctrl+S and its like are not. */
  claimKeys({ type, ctrlKey, metaKey }) {
    if (ctrlKey || metaKey) delete this.root.dataset.lmSuppressShortcuts;
    else this.root.dataset.lmSuppressShortcuts = "true";
    if (type === "keydown" || type === "pointerdown") this.memory("focus").waitsFor = null;
  }

  get scene() {
    return this.host.get("scene");
  }
  get last() {
    return this.scene.steps.length - 1;
  }
  get step() {
    return clamp(this.host.get("step"), 0, this.last);
  }
  get now() {
    return this.scene.steps[this.step];
  }
  get withText() {
    return !this.host.get("hide_text");
  }
  get selection() {
    return this.host.get("selection");
  }
  get lines() {
    return valueAt(this.scene.lines, this.step) ?? [];
  }
  get mark() {
    return this.memo("marks", [], () => new Map(this.scene.marks.map((m) => [m.step, m]))).get(
      this.step,
    );
  }
  /** The kinds at this step, in the order of a stack. */
  get layers() {
    const levels = this.now.levels;
    return Object.entries(this.scene.kinds).map(([kind, name], k) => ({
      kind,
      name,
      tokens: levels[k],
    }));
  }
  get rowsById() {
    return this.memo("ids", [], () => new Map(this.scene.rows.map((row) => [row.id, row])));
  }
  get live() {
    const { step, scene } = this;
    return this.memo("live", [step], () =>
      scene.rows.filter((row) => row.born <= step && !(row.died <= step)),
    );
  }

  when(step) {
    return this.scene.steps[step]?.when ?? "";
  }
  go(step) {
    this.set("gate", 0);
    this.set("step", clamp(step, 0, this.last));
  }
  select(id) {
    this.set("fact", null);
    this.set("selection", id);
  }

  set(name, value) {
    this.host.set(name, value);
    this.redraw();
  }

  /** A view's own state, such as a scroll position. Python never hears of it. */
  memory(name, initial = {}) {
    return (this.memories[name] ??= initial);
  }

  keep(memory, changes) {
    Object.assign(memory, changes);
    this.redraw();
  }

  /** Computes again only when the scene or one of `inputs` has changed. */
  memo(name, inputs, compute) {
    const [all, old] = [[this.scene, ...inputs], this.memos.get(name)];
    if (!old || all.some((input, index) => input !== old.all[index]))
      this.memos.set(name, { all, value: compute() });
    return this.memos.get(name).value;
  }

  /** Something that Python works out on demand. Undefined until it comes; then all is redrawn. */
  part(name, argument = null) {
    const key = JSON.stringify([name, argument, this.withText]);
    if (!this.parts.has(key) && !this.asked.has(key)) this.ask(key, name, argument);
    return this.parts.get(key) ?? (KEPT_WHILE_WAITING.has(name) ? this.stale.get(key) : undefined);
  }

  /** Only one question of a kind is out at a time, so a fast live session builds no queue. */
  async ask(key, name, argument) {
    const parts = this.parts;
    this.asked.add(key);
    const answer = await this.host.ask(name, argument, this.withText);
    this.asked.delete(key);
    parts.set(key, answer);
    if (KEPT_WHILE_WAITING.has(name)) this.stale.set(key, answer);
    this.redraw();
  }

  /** Draws a part once it is here, and until then says why not. */
  using(name, argument, draw) {
    const part = this.part(name, argument);
    if (part === undefined)
      return h(
        ".empty.waiting",
        { role: "status" },
        "Waiting for Python…",
        h("span.late", "If the kernel was restarted, run this cell again."),
      );
    return part.error ? h(".empty", { role: "alert" }, part.error) : draw(part);
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => this.draw());
  }

  draw() {
    this.frame = null;
    if (this.drawnScene !== this.scene) [this.parts, this.drawnScene] = [new Map(), this.scene];
    this.width = this.root.clientWidth;
    this.root.style.opacity = this.width ? 1 : 0; // not on the page yet, so its width is a guess
    const drawn = frame(this, Math.max(240, (this.width || 900) - 2 * PADDING));
    keepingFocus(this.root, this.memory("focus"), () => patch(this.root, [drawn]));
    this.root.dataset.step = this.host.get("step");
  }

  close() {
    cancelAnimationFrame(this.frame);
    this.frame = "closed"; // an answer that comes late draws nothing
    clearTimeout(this.memory("player").timer);
    this.resizes.disconnect();
    this.root.remove();
  }
}

const PADDING = 16;
const NARROW = 600; // pixels; style.css has the same figure

function frame(app, width) {
  const tabs = app.host.get("tabs");
  const view = VIEWS[app.host.get("tab")];
  const blank = !view.standsAlone && app.scene.is_blank;
  const controls = app.host.get("controls") && !view.timeless && !blank;
  return h(
    ".frame",
    { "data-view": app.host.get("tab") },
    tabs.length > 1 && h("div", header(app), tabBar(app, tabs)),
    app.host.get("status") && h("p.status-line", { role: "status" }, app.host.get("status")),
    controls && transport(app, width, !view.hasTrack),
    h(
      ".panel",
      { key: app.host.get("tab"), role: tabs.length > 1 ? "tabpanel" : null },
      blank
        ? empty("Nothing has been said yet. The picture starts with the first message.")
        : view.draw(app, width),
    ),
    h(".foot", smallPrint(app), tabs.length <= 1 && view.hasText && textSwitch(app)),
  );
}

function header(app) {
  const { scene, host } = app;
  const title = app.withText && (scene.title || app.part("labels")?.title);
  const tuning = host.get("tuning");
  return h(
    ".header",
    h(".heading-text", h(".name", title || capital(scene.source)), h(".subtitle", scene.subtitle)),
    host.hasKernel &&
      button("Change the policy", () => app.set("tuning", !tuning), { "aria-pressed": tuning }),
    textSwitch(app),
  );
}

function textSwitch(app) {
  if (app.host.textless) return h("span.facts", "This page holds no text of the conversation");
  return button("Hide message text", () => app.set("hide_text", app.withText), {
    "aria-pressed": !app.withText,
  });
}

function tabBar(app, tabs) {
  const current = tabs.indexOf(app.host.get("tab"));
  const open = (name) => {
    const step = VIEWS[name].opensAt?.(app);
    if (step !== undefined) app.go(step);
    app.set("tab", name);
  };
  const onkeydown = (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const next = move && event.currentTarget.children[(current + move + tabs.length) % tabs.length];
    if (next) (next.focus(), next.click());
  };
  return h(
    ".tabs",
    { role: "tablist", onkeydown },
    tabs.map((name, index) =>
      h(
        "button.tab",
        {
          role: "tab",
          "aria-selected": index === current,
          tabindex: index === current ? 0 : -1,
          onclick: () => open(name),
        },
        VIEWS[name].name,
      ),
    ),
  );
}

VIEWS.overview = {
  name: "Overview",
  draw(app, width) {
    const left = 370;
    const beside = width >= 790;
    return [
      h(
        ".pair",
        { style: beside ? `grid-template-columns:${left}px minmax(0,1fr)` : "" },
        VIEWS.reservoir.draw(app, beside ? left : width),
        VIEWS.messages.draw(app, beside ? width - left - 24 : width),
      ),
      h(".below", VIEWS.flow.draw(app, width, 200)),
    ];
  },
};
