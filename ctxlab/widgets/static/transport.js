// The one control: play, step and scrub. Its track is a small chart of the whole session.

const SYMBOLS = {
  // each is drawn around the origin, about ten pixels across
  thin: "M-4.5-3.5h9L0 4.5z",
  compact: "M0-6l6 6-6 6-6-6z",
  drop: "M-4-4h8v8h-8z",
  stop: "M-5-3l2-2 3 3 3-3 2 2-3 3 3 3-2 2-3-3-3 3-2-2 3-3z",
  turn: "M4-4.5v9L-4.5 0z",
  drift: "M-5-1.5h10v3h-10z",
  memory: "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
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
const symbol = (name) => SYMBOLS[name] && icon(SYMBOLS[name], COLORS[name]);
const stops = (app) => app.memo("stops", [], () => app.scene.marks.filter((mark) => mark.symbol));
const xOfStep = (app, step, width) => (width * (step + 0.5)) / app.scene.steps.length;

function transport(app, width, withTrack) {
  const player = app.memory("player");
  const control = (name, label, action) =>
    button(icon(ICONS[name]), action, {
      "aria-label": label,
      title: label,
      ...((name === "play" || name === "pause") && { class: "primary", "data-focus": "play" }),
    });
  const move = (step) => () => (pause(app), app.go(step));
  const { title, detail } = app.now;
  return h(
    ".transport",
    withTrack &&
      h(
        "div",
        h(".track-legend", h("span", "Context size. Drag to move."), symbolLegend(app)),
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

/** The blocking line lies so close to the compaction line that only a tall chart has room for it. */
const stretchesOf = (app, isTall) =>
  app.scene.chart.stretches.filter(({ line }) => isTall || line.key !== "block");

function symbolLegend(app, isTall = false) {
  const drawn = new Set(stretchesOf(app, isTall).map(({ line }) => line.legend));
  return h(
    "span.legend",
    Object.entries(app.scene.chart.symbols).map(([name, text]) => h("span", symbol(name), text)),
    app.lines
      .filter((line) => drawn.has(line.legend))
      .map((line) => h("span", h("span.dashes", { class: line.key }), line.legend)),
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
      ArrowDown: () => app.go(app.step - 1),
      ArrowUp: () => app.go(app.step + 1),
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
    "aria-valuetext": app.now.title,
  });
}

function trackChart(app, width, height, withAxis) {
  const { columns, layers, top, token_ticks } = app.scene.chart;
  const x = (column) => ((width * column) / columns.length).toFixed(1);
  const y = (tokens) => +(height - ((height - 16) * Math.min(tokens, top)) / top).toFixed(1);
  const stacked = columns.map(() => 0);
  const areas = layers.map(({ kind, tokens }) => {
    const edge = tokens.map((size, column) => `V${y((stacked[column] += size))}H${x(column + 1)}`);
    const d = `M0 ${height}${edge.join("")}V${height}z`;
    return h("path", { d, fill: COLORS[kind], "data-kind": kind });
  });
  return h(
    "svg",
    {
      width,
      height: height + 16,
      role: "img",
      "aria-label": "Tokens in the context at each step, by kind",
    },
    h("rect.well", { y: 14, width, height: height - 14, rx: 3 }),
    withAxis && gridLines(token_ticks, 0, width, y),
    areas.reverse(),
    stretchesOf(app, withAxis).map(({ line, start, end }) =>
      rule(`${line.key}-line`, x(start), x(end), y(line.tokens)),
    ),
    markSymbols(app, width),
  );
}

function markSymbols(app, width) {
  const taken = new Set(); // a symbol gives way to a weightier one in the same place
  const drawn = new Set(); // but the legend names each kind, so its first only steps aside
  const rank = (mark) => ["stop", "drop", "compact"].indexOf(mark.symbol);
  const counts = {};
  for (const { symbol } of stops(app)) counts[symbol] = (counts[symbol] ?? 0) + 1;
  const count = (mark) => counts[mark.symbol]; // of equals, the rarer kind is the weightier
  const xOf = (mark) => Math.round(xOfStep(app, mark.step, width));
  const shown = stops(app)
    .toSorted((a, b) => rank(b) - rank(a) || count(a) - count(b))
    .filter((mark) => {
      if (taken.has(xOf(mark)) && drawn.has(mark.symbol)) return false;
      drawn.add(mark.symbol);
      for (let near = -7; near <= 7; near++) taken.add(xOf(mark) + near);
      return true;
    })
    .sort((a, b) => a.step - b.step);
  const places = spread(shown.map(xOf), 8, 0, width);
  return shown.map(({ symbol }, at) =>
    h("path.mark", {
      d: SYMBOLS[symbol],
      fill: COLORS[symbol],
      transform: `translate(${places[at]} 6)`,
      "data-symbol": symbol,
    }),
  );
}

/** Call numbers under the track. They give way to the playhead's own. */
function callAxis(app, playheadX, width, top) {
  let taken = -20; // the place of the last number
  return h(
    "div",
    app.scene.chart.call_ticks.map(([step, text]) => {
      const x = xOfStep(app, step, width);
      if (x < taken + 36 || x > width - 16) return null;
      taken = x;
      const isClear = Math.abs(x - clamp(playheadX, PILL, width - PILL)) > PILL + 18;
      return isClear && h("span.call-tick", { style: `left:${x}px;top:${top}px` }, text);
    }),
  );
}
