// The context window as a tank: what fills it, the warning lines, and the stage that last fired.

const GATES = [
  { level: 1, name: "Micro-compaction", verb: "Thin", does: "Thins old tool results, by rule" },
  { level: 2, name: "Auto-compaction", verb: "Compact", does: "Replaces old turns with a summary" },
  { level: 3, name: "Blocking", verb: "Block", does: "Stops a request that is too full" },
  { level: 4, name: "Recovery", verb: "Recover", does: "Makes room if the API refuses" },
];
const TANK = 292; // pixels

VIEWS.reservoir = {
  name: "Reservoir",
  draw(app, width) {
    const { now, limits } = app;
    const full = `${num(now.tokens)} of ${num(limits.window)} tokens, ${now.recorded ? "recorded" : "estimated"}`;
    const wide = width >= 640;
    return h(
      ".reservoir",
      { "data-tokens": now.tokens },
      heading(
        `The window is ${now.tokens < limits.window / 1000 ? "under 0.1%" : percent(now.tokens, limits.window)} full`,
        full,
      ),
      h(
        wide ? ".pair" : "div",
        { style: wide ? "grid-template-columns:420px minmax(0,1fr)" : "" },
        tank(app, Math.min(width, 420)),
        app.scene.levels.length > 0 && (wide ? stageList(app) : stageLamps(app)),
      ),
    );
  },
};

function tank(app, width) {
  const { now, limits, mark, scene } = app;
  const top = Math.max(limits.window, Math.min(now.tokens, scene.top), 1);
  const height = (tokens) => (TANK * Math.min(tokens, top)) / top;
  const [left, right] = [62, width - 164];
  const drop = sum(now.levels) - now.tokens; // blocks that the file shows, but that were not sent
  let level = 0;
  const layers = scene.kinds.map((kind, k) => {
    const from = height(level);
    level += (now.levels[k] * now.tokens) / (sum(now.levels) || 1);
    return { ...kind, tokens: now.levels[k], from, to: height(level) };
  });
  const named = layers.filter((layer) => layer.tokens).reverse();
  const places = spread(
    named.map((layer) => TANK - (layer.from + layer.to) / 2),
    17,
    8,
    TANK - 7,
  );
  const lines = [
    ["window", "Window", limits.window],
    ["block", "Blocks", limits.block_at],
    ["compact", "Compacts", limits.compact_at],
  ]
    .filter(([name, , tokens]) => name === "window" || (tokens > 0 && tokens < limits.window))
    .sort((a, b) => b[2] - a[2]);
  const linePlaces = spread(
    lines.map(([, , tokens]) => TANK - height(tokens)),
    27,
    4,
    TANK - 14,
  );
  const freed = mark && mark.before > mark.after ? height(mark.before) - height(now.tokens) : 0;
  return h(
    ".tank-figure",
    {
      style: `height:${TANK}px;width:${width}px`,
      role: "img",
      "aria-label": named.map((l) => `${l.label} ${num(l.tokens)}`).join(", "),
    },
    h(
      ".tank",
      { style: `left:${left + 10}px;width:${right - left - 10}px` },
      layers.map((layer) =>
        h(".water", {
          class: layer.key,
          "data-kind": layer.key,
          style: `height:${layer.to - layer.from}px;background-color:${layer.color}`,
        }),
      ),
      freed > 0 &&
        h(
          ".freed",
          { style: `height:${freed}px` },
          freed > 34 && [h("b", `↓ ${short(mark.before - mark.after)}`), "freed"],
        ),
    ),
    h(
      "svg",
      { width, height: TANK },
      lines.map(([name, label, tokens], i) =>
        h(
          "g",
          { class: `${name}-limit` },
          h("path.leader", {
            d: `M${left + 2} ${linePlaces[i]}L${left + 10} ${TANK - height(tokens)}`,
          }),
          tokens < top &&
            h("line", {
              class: `${name}-line`,
              x1: left + 10,
              x2: right,
              y1: TANK - height(tokens),
              y2: TANK - height(tokens),
            }),
          h("text.small", { x: left, y: linePlaces[i] - 2, "text-anchor": "end" }, label),
          h(
            "text.small.strong",
            { x: left, y: linePlaces[i] + 10, "text-anchor": "end" },
            name === "window" ? short(tokens) : `at ${percent(tokens, limits.window)}`,
          ),
        ),
      ),
      named.map((layer, i) =>
        h(
          "g",
          h("path.leader", {
            d: `M${right + 1} ${TANK - (layer.from + layer.to) / 2}L${right + 12} ${places[i]}`,
          }),
          h("rect", {
            x: right + 13,
            y: places[i] - 4.5,
            width: 9,
            height: 9,
            rx: 2,
            fill: layer.color,
          }),
          h("text", { x: right + 26, y: places[i] + 4 }, layer.label),
          h(
            "text.muted",
            { x: width, y: places[i] + 4, "text-anchor": "end" },
            short(layer.tokens),
          ),
        ),
      ),
    ),
    drop > now.tokens / 100 &&
      h(
        ".tank-note",
        `Less ${short(drop)}: ${scene.source === "transcript" ? "a drop that the file does not explain" : "the blocks' sum is above the call's size"}`,
      ),
  );
}

function lamp(app, level, draw) {
  const fired = app.scene.marks.filter((mark) => mark.level === level && mark.step <= app.step);
  const firing = fired.at(-1)?.step === app.step;
  const idle = app.scene.levels.includes(level) ? "not yet" : "no stage";
  const tally = firing ? "firing now" : fired.length ? `fired ${fired.length}×` : idle;
  return h(
    ".lamp",
    { class: firing ? "firing" : fired.length ? "fired" : "", title: fired.at(-1)?.rule },
    draw(tally, fired.at(-1)),
  );
}

function stageLamps(app) {
  return h(
    ".lamps",
    GATES.map(({ level, verb }) =>
      lamp(app, level, (tally) => [h("b", `${level} ${verb}`), h("span", tally)]),
    ),
  );
}

function stageList(app) {
  return h(
    ".stage-list",
    GATES.map(({ level, name, does }) =>
      lamp(app, level, (tally, last) => [
        h("b", `${level} ${name}`, h("span.tally", tally)),
        h("span", `${does}.`),
        last && h("span", `After call ${num(app.callAt(last.step))}: ${last.rule}`),
      ]),
    ),
  );
}
