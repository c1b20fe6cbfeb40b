// The one control: play, step and scrub. Its track is a small chart of the whole session.

const SYMBOLS = {
  // each is drawn around the origin, about ten pixels across
  thin: { path: "M-4.5-3.5h9L0 4.5z", color: "var(--cx-brown)", label: "micro-compaction" },
  compact: { path: "M0-6l6 6-6 6-6-6z", color: "var(--cx-plum)", label: "compaction" },
  drop: { path: "M-4-4h8v8h-8z", color: "var(--cx-red)", label: "rounds dropped" },
  stop: {
    path: "M-5-3l2-2 3 3 3-3 2 2-3 3 3 3-2 2-3-3-3 3-2-2 3-3z",
    color: "var(--cx-red)",
    label: "stopped or failed",
  },
  turn: { path: "M4-4.5v9L-4.5 0z", color: "var(--cx-slate)", label: "rewind or /clear" },
  drift: { path: "M-5-1.5h10v3h-10z", color: "var(--cx-slate)", label: "unexplained drop" },
  memory: {
    path: "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    color: "var(--cx-green)",
    label: "saved to memory",
  },
};
const ICONS = {
  play: "M-3-5l8 5-8 5z",
  pause: "M-4-5h3v10h-3zM1-5h3v10h-3z",
  back: "M2-5l1.400 1.400L-.2 0l3.600 3.600L2 5l-5-5z",
  on: "M-2-5l-1.400 1.400L.2 0l-3.600 3.600L-2 5l5-5z",
  earlier: "M-5-5h2v10h-2zM5-5v10L-2 0z",
  later: "M5-5H3v10h2zM-5-5v10L2 0z",
};
const PILL = 48; // half the width of the playhead's label, at most
const SNAP = 4; // pixels: a stage fires in a single step, which a drag would otherwise jump over
const PLAY_SECONDS = 40,
  HOLD_MS = 1600;

const icon = (path, color = "currentColor") =>
  h(
    "svg.icon",
    { viewBox: "-7 -7 14 14", "aria-hidden": true },
    h("path", { d: path, style: `fill:${color}` }),
  );
const symbol = (name) => SYMBOLS[name] && icon(SYMBOLS[name].path, SYMBOLS[name].color);
const stops = (app) => app.memo("stops", [], () => app.scene.marks.filter((mark) => mark.symbol));
const showsLine = (app, limits) => limits.compact_at < Math.min(app.scene.top, limits.window);
const xOfStep = (app, step, width) => (width * (step + 0.5)) / app.scene.steps.length;

function transport(app, width, withTrack) {
  const player = app.memory("player");
  const control = (name, label, action) =>
    button(icon(ICONS[name]), action, {
      "aria-label": label,
      title: label,
      class: name === "play" || name === "pause" ? "primary" : "",
    });
  const move = (step) => () => (pause(app), app.go(step));
  const { title, detail } = caption(app, width >= 820);
  return h(
    ".transport",
    withTrack &&
      h(
        "div",
        h(
          ".track-legend",
          h(
            "span",
            width < 820 ? "Context size. Drag it." : "Context size, call by call. Drag to move.",
          ),
          symbolLegend(app),
        ),
        track(app, width, 84),
      ),
    h(
      ".controls",
      h(
        ".buttons",
        control("earlier", "Previous event", move(stopBefore(app))),
        control("back", "Step back", move(app.step - 1)),
        player.timer
          ? control("pause", "Pause", () => pause(app))
          : control("play", "Play", () => play(app)),
        control("on", "Step forward", move(app.step + 1)),
        control("later", "Next event", move(stopAfter(app))),
      ),
      h(
        ".caption",
        { "aria-live": player.timer ? "off" : "polite" },
        h(".caption-title", { title }, symbol(app.mark?.symbol), title),
        h(".caption-detail", { title: detail }, detail),
      ),
    ),
  );
}

const stopBefore = (app) => stops(app).findLast((mark) => mark.step < app.step)?.step ?? 0;
const stopAfter = (app) => stops(app).find((mark) => mark.step > app.step)?.step ?? app.last;

function symbolLegend(app) {
  const used = new Set(stops(app).map((mark) => mark.symbol));
  return h(
    "span.legend",
    Object.keys(SYMBOLS)
      .filter((name) => used.has(name))
      .map((name) => h("span", symbol(name), SYMBOLS[name].label)),
    showsLine(app, app.limits) &&
      h(
        "span",
        h("span.dashes"),
        `${app.scene.source === "transcript" ? "assumed to compact" : "compacts"} at ${short(app.limits.compact_at)}`,
      ),
    app.limits.window < app.scene.top && h("span", h("span.dashes.solid"), "window"),
  );
}

function play(app) {
  const player = app.memory("player");
  const delay = clamp((PLAY_SECONDS * 1000) / app.last, 50, 900);
  const stride = Math.ceil((app.last * delay) / (PLAY_SECONDS * 1000) - 0.01);
  const advance = () => {
    app.go(Math.min(app.step + stride, stopAfter(app)));
    player.timer =
      app.step < app.last ? setTimeout(advance, app.mark?.symbol ? HOLD_MS : delay) : null;
  };
  if (app.step === app.last) app.go(0);
  app.keep(player, { timer: setTimeout(advance, delay) });
}

function pause(app) {
  clearTimeout(app.memory("player").timer);
  app.keep(app.memory("player"), { timer: null });
}

function caption(app, roomy = true) {
  const { now, mark, step } = app;
  const size = `${num(now.tokens)} tokens (${basisOf(now)})`;
  if (mark && !mark.before) return { title: mark.title, detail: mark.rule };
  if (mark) {
    const change = `${num(mark.before)} → ${num(mark.after)} tokens`;
    // A transcript gives the size after a compaction only at the next call, when more has come.
    const soFar = app.scene.source === "transcript" && now.tokens < mark.after;
    const why = mark.rule + (soFar ? ` At this step the file shows ${num(now.tokens)}.` : "");
    return roomy
      ? { title: `${mark.title}: ${change}`, detail: why }
      : { title: mark.title, detail: `${change}. ${why}` };
  }
  if (now.event === "Configured")
    return {
      title: step ? "The settings changed" : "The session starts",
      detail: `The context holds ${size}.`,
    };
  if (now.event === "Called") {
    const cache = now.cached
      ? `${num(now.cached)} of them at the cache's lower price`
      : "none of them from the cache";
    return {
      title: `Call ${num(now.calls)} sends the whole context to the model`,
      detail: `${size}, ${cache}.`,
    };
  }
  const added = app.live.filter((row) => row.born === step);
  const has = (kind) => added.some((row) => row.kind === kind);
  const title = has("prompt")
    ? "The user speaks"
    : has("result")
      ? "A tool returns its result"
      : has("call")
        ? "The model calls a tool"
        : has("reply") || has("thinking")
          ? "The model replies"
          : "Text is added for the model";
  return {
    title,
    detail: `${count(
      sum(added, (row) => row.tokens),
      "token",
    )} added. The context now holds ${size}.`,
  };
}

/** Tokens by kind over all steps, with an invisible slider laid on top. */
function track(app, width, height, withAxis = false) {
  const chart = app.memo(`track${height}`, [width], () => trackChart(app, width, height, withAxis));
  const x = xOfStep(app, app.step, width);
  return h(
    ".track",
    { style: `height:${height + 16}px;width:${width}px` },
    chart,
    callAxis(app, x, width, height),
    h(".future", { style: `left:${x}px;height:${height - 14}px` }),
    playhead(app, x, width, height),
    slider(app, width),
  );
}

function playhead(app, x, width, height) {
  return h(
    ".playhead",
    { style: `left:${x}px;height:${height - 14}px` },
    h(
      "span.playhead-label",
      { style: `left:${clamp(x, PILL, width - PILL) - x}px` },
      app.when(app.step),
    ),
  );
}

function slider(app, width) {
  const pointer = app.memory("pointer");
  const reach = (SNAP * app.last) / width;
  const oninput = (event) => {
    const step = +event.target.value;
    const near = pointer.down
      ? stops(app).filter((mark) => Math.abs(mark.step - step) <= reach)
      : [];
    const distance = (mark) => Math.abs(mark.step - step) - (mark.symbol === "compact" ? reach : 0);
    pause(app);
    app.go(near.sort((a, b) => distance(a) - distance(b))[0]?.step ?? step);
  };
  const onkeydown = (event) => {
    const action = {
      " ": () => (app.memory("player").timer ? pause(app) : play(app)),
      ArrowLeft: () => app.go(app.step - 1),
      ArrowRight: () => app.go(app.step + 1),
      Home: () => app.go(0),
      End: () => app.go(app.last),
      PageUp: () => app.go(stopBefore(app)),
      PageDown: () => app.go(stopAfter(app)),
    }[event.key];
    pointer.down = false;
    if (action) (event.preventDefault(), action());
  };
  const half = width / app.scene.steps.length / 2;
  return h("input.slider", {
    type: "range",
    min: 0,
    max: app.last,
    value: app.step,
    oninput,
    onkeydown,
    style: `left:${half}px;width:${width - 2 * half}px`,
    onpointerdown: () => (pointer.down = true),
    onpointerup: () => (pointer.down = false),
    "aria-label": "Step. Page Up and Page Down jump between events; Space plays.",
    "aria-valuetext": caption(app).title,
  });
}

function trackChart(app, width, height, withAxis) {
  const { steps, kinds, top, limits } = app.scene;
  const y = (tokens) => +(height - ((height - 16) * Math.min(tokens, top)) / top).toFixed(1);
  // With more steps than pixels, each column shows its fullest step, so that no peak is lost.
  const columns = Math.min(steps.length, Math.round(width));
  const shown = Array.from({ length: columns }, (_, column) =>
    steps
      .slice(
        Math.floor((column * steps.length) / columns),
        Math.floor(((column + 1) * steps.length) / columns),
      )
      .reduce((a, b) => (b.tokens > a.tokens ? b : a)),
  );
  const layers = kinds.map((kind, k) => {
    if (!shown.some((step) => step.levels[k])) return null;
    const edge = shown.map(
      (step, column) =>
        `V${y((sum(step.levels.slice(0, k + 1)) * step.tokens) / (sum(step.levels) || 1))}H${((width * (column + 1)) / columns).toFixed(1)}`,
    );
    return h("path", {
      d: `M0 ${height}${edge.join("")}V${height}z`,
      fill: kind.color,
      "data-kind": kind.key,
    });
  });
  const lines = limits.map(([since, each], index) => {
    const [x1, x2] = [since, limits[index + 1]?.[0] ?? steps.length].map(
      (step) => (width * step) / steps.length,
    );
    const line = (style, tokens) => rule(style, x1, x2, y(tokens));
    return [
      showsLine(app, each) && line("compact-line", each.compact_at),
      each.window < top && line("window-line", each.window),
    ];
  });
  const grid = withAxis && gridLines(top, 0, width, y);
  return h(
    "svg",
    {
      width,
      height: height + 16,
      role: "img",
      "aria-label": "Tokens in the context at each step, by kind",
    },
    h("rect.well", { y: 14, width, height: height - 14, rx: 3 }),
    grid,
    layers.reverse(),
    lines,
    markSymbols(app, width),
  );
}

function markSymbols(app, width) {
  const taken = new Set(); // a symbol gives way to a weightier one in the same place
  const rank = (mark) => ["stop", "drop", "compact"].indexOf(mark.symbol);
  return stops(app)
    .toSorted((a, b) => rank(b) - rank(a))
    .map((mark) => {
      const x = Math.round(xOfStep(app, mark.step, width));
      if (taken.has(x)) return null;
      for (let near = -7; near <= 7; near++) taken.add(x + near);
      const { path, color } = SYMBOLS[mark.symbol];
      return h("path.mark", {
        d: path,
        style: `fill:${color}`,
        transform: `translate(${x} 6)`,
        "data-symbol": mark.symbol,
      });
    });
}

/** Call numbers under the track. They give way to the playhead's own. */
function callAxis(app, playheadX, width, top) {
  const steps = app.memo("callSteps", [], () =>
    app.scene.steps.flatMap((step, index) => (step.event === "Called" ? [index] : [])),
  );
  return h(
    "div",
    ticks(steps.length, width / 110)
      .slice(1)
      .map((call) => {
        const x = xOfStep(app, steps[call - 1], width);
        const fits =
          x > 16 &&
          x < width - 16 &&
          Math.abs(x - clamp(playheadX, PILL, width - PILL)) > PILL + 18;
        return fits && h("span.call-tick", { style: `left:${x}px;top:${top}px` }, num(call));
      }),
  );
}
