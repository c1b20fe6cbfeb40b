// The context window as a tank: what fills it, the warning lines, and the stage that last fired.

const TANK = 292; // pixels high
const TANK_LEFT = 76,
  TANK_RIGHT = 200; // pixels for the labels on each side

VIEWS.reservoir = {
  name: "Reservoir",
  draw(app, width) {
    const { now, lines, scene } = app;
    const size = Math.min(width, width < 760 ? 370 : 420);
    const wide = width >= NARROW;
    return h(
      ".reservoir",
      { "data-tokens": now.tokens },
      heading(
        `The window is ${now.full} full`,
        `${num(now.tokens)} of ${num(lines[0]?.tokens ?? 0)} tokens, ${now.basis}`,
      ),
      h(
        wide ? ".pair" : "div",
        { style: wide ? `grid-template-columns:${size}px minmax(0,1fr)` : "" },
        h(
          "div",
          tank(app, size),
          [now.note, scene.lines_note].map((text) => text && note(text)),
        ),
        scene.safeguards.length > 0 && stageLamps(app, wide),
      ),
    );
  },
};

function tank(app, width) {
  const { now, lines, mark, scene } = app;
  const top = Math.max(lines[0]?.tokens ?? 0, now.tokens, 1);
  const yOf = (tokens) => TANK - (TANK * Math.min(tokens, top)) / top;
  const squeeze = now.tokens / (now.tokens + now.excess || 1);
  let level = 0;
  const layers = app.layers.map((layer) => {
    const [bottom, surface] = [yOf(level), yOf((level += layer.tokens * squeeze))];
    return { ...layer, size: bottom - surface, middle: (bottom + surface) / 2 };
  });
  const excess = { kind: "excess", name: scene.excess_label, tokens: -now.excess };
  const named = [...layers, { ...excess, size: 0, middle: yOf(level) }]
    .filter((layer) => layer.tokens)
    .reverse();
  return h(
    ".tank-figure",
    {
      style: `height:${TANK}px;width:${width}px`,
      role: "img",
      "aria-label": named.map(({ name, tokens }) => `${name} ${num(tokens)}`).join(", "),
    },
    h(
      ".tank",
      { style: `left:${TANK_LEFT}px;right:${TANK_RIGHT}px` },
      layers.map(({ kind, size }) => h(".water", painted(kind, `height:${size}px`))),
      mark?.freed.length > 0 && formerLevel(mark, yOf(now.tokens) - yOf(mark.before), width),
    ),
    h("svg", { width, height: TANK }, warningLines(lines, yOf, width), layerLabels(named, width)),
  );
}

function formerLevel({ freed: [was, freed] }, size, width) {
  const hasRoom = size > 36 && width > TANK_LEFT + TANK_RIGHT + 80;
  return h(".freed", { style: `height:${size}px` }, hasRoom && [h("span", was), h("b", freed)]);
}

function warningLines(lines, yOf, width) {
  const heights = lines.map((line) => yOf(line.tokens));
  const places = spread(heights, 28, 4, TANK - 14);
  return lines.map(({ key, name, value }, i) =>
    h(
      "g",
      { class: `${key}-limit` },
      leader(TANK_LEFT - 6, places[i], TANK_LEFT, heights[i]),
      heights[i] > 0 && rule(`${key}-line`, TANK_LEFT, width - TANK_RIGHT, heights[i]),
      label("small end", TANK_LEFT - 8, places[i] - 2, name),
      label("small strong end", TANK_LEFT - 8, places[i] + 10, value),
    ),
  );
}

function layerLabels(layers, width) {
  const middles = layers.map((layer) => layer.middle);
  const places = spread(middles, 17, 8, TANK - 7);
  const x = width - TANK_RIGHT;
  return layers.map(({ kind, name, tokens, size, middle }, i) =>
    h(
      "g.layer",
      size >= 3 && leader(x + 1, middle, x + 10, places[i]),
      tokens > 0 && dot(x + 14, places[i], COLORS[kind]),
      label(tokens > 0 ? "" : "small", x + (tokens > 0 ? 23 : 10), places[i] + 4, name),
      label("muted end", width, places[i] + 4, num(tokens)),
    ),
  );
}

function stageLamps(app, wide) {
  return h(
    wide ? ".stage-list" : ".lamps",
    h(".subtitle", "How often each safeguard has fired"),
    app.scene.safeguards.map(({ level, name, does, is_on }) => {
      const fired = app.scene.marks.filter((mark) => mark.level === level && mark.step <= app.step);
      const last = fired.at(-1);
      const state = last?.step === app.step ? "firing" : last ? "fired" : "";
      const tally = is_on || last ? `${fired.length}×` : "off";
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
