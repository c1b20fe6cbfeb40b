// The context window as a tank: what fills it, the warning lines, and the stage that last fired.

const GATES = [
  { level: 1, name: "Micro-compaction", does: "Thins old tool results to their key lines" },
  { level: 2, name: "Auto-compaction", does: "Replaces old turns with a summary" },
  { level: 3, name: "Blocking", does: "Holds back a request that is too full" },
  { level: 4, name: "Recovery", does: "Makes room if the API refuses a request" },
];
const TANK = 292; // pixels high
const TANK_LEFT = 80,
  TANK_RIGHT = 164; // pixels for the labels on each side

VIEWS.reservoir = {
  name: "Reservoir",
  draw(app, width) {
    const { now, limits } = app;
    const full =
      now.tokens < limits.window / 1000 ? "under 0.1%" : percent(now.tokens, limits.window);
    const wide = width >= 640;
    return h(
      ".reservoir",
      { "data-tokens": now.tokens },
      heading(
        `The window is ${full} full`,
        `${num(now.tokens)} of ${num(limits.window)} tokens, ${basisOf(now)}`,
      ),
      h(
        wide ? ".pair" : "div",
        { style: wide ? "grid-template-columns:420px minmax(0,1fr)" : "" },
        tank(app, Math.min(width, 420)),
        app.scene.levels.length > 0 && stageLamps(app, wide),
      ),
    );
  },
};

function tank(app, width) {
  const { now, limits, mark, scene } = app;
  const top = Math.max(limits.window, Math.min(now.tokens, scene.top), 1);
  const yOf = (tokens) => TANK - (TANK * Math.min(tokens, top)) / top;
  let level = 0;
  const layers = scene.kinds.map((kind, k) => {
    const bottom = yOf(level);
    level += (now.levels[k] * now.tokens) / (sum(now.levels) || 1);
    return {
      ...kind,
      tokens: now.levels[k],
      size: bottom - yOf(level),
      middle: (bottom + yOf(level)) / 2,
    };
  });
  const named = layers.filter((layer) => layer.tokens).reverse();
  const water = ({ key, size, color }) =>
    h(".water", { class: key, style: `height:${size}px;background-color:${color}` });
  return h(
    ".tank-figure",
    {
      style: `height:${TANK}px;width:${width}px`,
      role: "img",
      "aria-label": named.map((l) => `${l.label} ${num(l.tokens)}`).join(", "),
    },
    h(
      ".tank",
      { style: `left:${TANK_LEFT}px;right:${TANK_RIGHT}px` },
      layers.map(water),
      mark?.before > mark?.after &&
        formerLevel(mark.before, now.tokens, yOf(now.tokens) - yOf(mark.before)),
    ),
    h("svg", { width, height: TANK }, warningLines(limits, yOf, width), layerLabels(named, width)),
    dropNote(app),
  );
}

function formerLevel(before, after, size) {
  return h(
    ".freed",
    { style: `height:${size}px` },
    size > 36 && [h("span", `was ${short(before)}`), h("b", `${short(before - after)} freed`)],
  );
}

function warningLines({ window, block_at, compact_at }, yOf, width) {
  const lines = [
    { style: "window", name: "Window", tokens: window, value: `${short(window)} tokens` },
    { style: "block", name: "Blocking", tokens: block_at },
    { style: "compact", name: "Compaction", tokens: compact_at },
  ].filter((line) => line.value || (line.tokens > 0 && line.tokens < window));
  const places = spread(
    lines.map((line) => yOf(line.tokens)),
    28,
    4,
    TANK - 14,
  );
  return lines.map(({ style, name, tokens, value }, i) =>
    h(
      "g",
      { class: `${style}-limit` },
      leader(TANK_LEFT - 7, places[i], TANK_LEFT, yOf(tokens)),
      yOf(tokens) > 0 && rule(`${style}-line`, TANK_LEFT, width - TANK_RIGHT, yOf(tokens)),
      label("small end", TANK_LEFT - 9, places[i] - 2, name),
      label(
        "small strong end",
        TANK_LEFT - 9,
        places[i] + 10,
        value ?? `at ${percent(tokens, window)}`,
      ),
    ),
  );
}

function layerLabels(layers, width) {
  const places = spread(
    layers.map((layer) => layer.middle),
    17,
    8,
    TANK - 7,
  );
  const x = width - TANK_RIGHT;
  return layers.map((layer, i) =>
    h(
      "g",
      layer.size >= 3 && leader(x + 1, layer.middle, x + 12, places[i]),
      dot(x + 17, places[i], layer.color),
      label("", x + 26, places[i] + 4, layer.label),
      label("muted end", width, places[i] + 4, short(layer.tokens)),
    ),
  );
}

/** The blocks can add up to more than the call's size. The layers are then squeezed to fit it. */
function dropNote({ now, scene }) {
  const drop = sum(now.levels) - now.tokens;
  const why =
    scene.source === "transcript"
      ? "a drop that the file does not explain"
      : "the blocks' sizes are estimates";
  return drop > now.tokens / 100 && h(".tank-note", `Less ${short(drop)}: ${why}`);
}

function stageLamps(app, wide) {
  return h(
    wide ? ".stage-list" : ".lamps",
    h(".subtitle", "How often each safeguard has fired"),
    GATES.map(({ level, name, does }) => {
      const fired = app.scene.marks.filter((mark) => mark.level === level && mark.step <= app.step);
      const last = fired.at(-1);
      const state = last?.step === app.step ? "firing" : last ? "fired" : "";
      const tally = app.scene.levels.includes(level) || last ? `${fired.length}×` : "off";
      return h(
        ".lamp",
        { class: state, title: last?.rule ?? does },
        h(
          "b",
          wide && `${level} `,
          name,
          h("span.tally", wide && state === "firing" && "just now · ", tally),
        ),
        wide && h("span", `${does}.`),
        wide && last && h("span", `Last time, ${app.when(last.step)}: ${last.rule}`),
      );
    }),
  );
}
