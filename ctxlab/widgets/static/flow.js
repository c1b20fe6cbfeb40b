// The lifecycle flow: a Sankey in which every column adds up to all the tokens that ever entered.

const NODE = 10,
  NODE_GAP = 12;
const END_LABELS = 232; // pixels right of the last column

VIEWS.flow = {
  name: "Lifecycle",
  hasText: true,
  draw(app, width, height = 300) {
    const facts = app.part("flow")?.facts ?? [];
    const onchange = ({ target }) =>
      followFact(
        app,
        facts.find((fact) => fact.name === target.value),
      );
    return h(
      ".flow",
      heading(
        "Where the tokens went",
        "All that has entered the context so far, and what became of it. Estimated.",
        facts.length > 0 &&
          h(
            "select.search",
            { onchange, value: app.host.get("fact") ?? "", "aria-label": "Follow a fact" },
            h("option", { value: "" }, "Follow a fact…"),
            facts.map(({ name, text }) =>
              h("option", { value: name }, text ? `${name}: ${text.slice(0, 60)}` : name),
            ),
          ),
      ),
      h(
        "div",
        { style: `min-height:${height + 46}px` },
        app.using("flow", null, (flow) => flowAtStep(app, flow, width, height)),
      ),
    );
  },
};

function followFact(app, fact) {
  app.set("selection", fact?.block ?? null);
  app.set("fact", fact?.name ?? null);
}

function flowAtStep(app, flow, width, height) {
  const frame = flow.frames[app.step] ?? flow.frames.at(-1); // a live session may be ahead
  if (!frame?.entered) return empty("Nothing has entered the context yet.");
  const fact = flow.facts.find((each) => each.name === app.host.get("fact"));
  const row = app.rowsById.get(fact?.block ?? app.selection);
  const thread = (row && valueAt(flow.threads[wholeId(row)], app.step)) ?? [];
  const nodes = flow.nodes.map((node, n) => ({ ...node, tokens: frame.nodes[n] }));
  const columns = flow.questions.map((_, c) => nodes.filter((n) => n.column === c && n.tokens));
  return [
    width < NARROW
      ? columnBars(flow, frame, columns)
      : sankey(flow, frame, { nodes, columns, thread }, width, height),
    thread.length > 0 ? life(app, flow, row, fact) : invitation(app, flow),
  ];
}

const nodeData = ({ key, tokens }) => ({ "data-node": key, "data-tokens": tokens });

/** In a narrow frame a Sankey's labels would overprint, so each column becomes a bar. */
function columnBars(flow, { entered }, columns) {
  const piece = ({ key, tokens }) =>
    h("span", { style: `width:${share(tokens, entered)};background-color:${COLORS[key]}` });
  const named = (node) =>
    h(
      "span",
      { ...nodeData(node), title: node.meaning },
      swatch(COLORS[node.key]),
      h("b", node.label),
      num(node.tokens),
    );
  return h(
    ".sankey",
    { "data-total": entered },
    columns.map((column, c) => [
      h(".subtitle", flow.questions[c]),
      h(".column-bar", column.map(piece)),
      h(".legend.wrap", column.map(named)),
    ]),
  );
}

function sankey(flow, frame, { nodes, columns, thread }, width, height) {
  const scale = (height - 6 * NODE_GAP) / frame.entered;
  const xOf = (column) => (column * (width - END_LABELS - NODE)) / (columns.length - 1);
  const ends = columns.at(-1);
  for (const column of columns) {
    const gap = column === ends ? NODE_GAP : 3 * NODE_GAP;
    let y = (height - frame.entered * scale - gap * (column.length - 1)) / 2;
    for (const node of column) {
      Object.assign(node, { x: xOf(node.column), y, size: node.tokens * scale, in: y, out: y });
      y += node.size + gap;
    }
  }
  const middles = ends.map((node) => node.y + node.size / 2);
  const places = spread(middles, 28, 8, height - 18);
  const drawLink = ([source, target], n) => {
    const [from, to, size] = [nodes[source], nodes[target], frame.links[n] * scale];
    if (!size) return [];
    const [x0, x1, y0, y1, thick] = [from.x + NODE, to.x, from.out, to.in, Math.max(1.5, size)];
    from.out += size;
    to.in += size;
    const d = `${curve(x0, y0, x1, y1)}${curve(x1, y1 + thick, x0, y0 + thick, "L")}z`;
    return [
      h("path.band", { d, class: ends.includes(to) ? "" : "neutral", fill: COLORS[to.key] }),
      thread.includes(n) &&
        h("path.thread", { d: curve(from.x, y0 + size / 2, x1, y1 + size / 2) }),
    ];
  };
  const drawNode = (node) => {
    const { x, y, size, key } = node;
    return h(
      "g",
      nodeData(node),
      h("title", `${node.label}: ${node.meaning}`),
      h("rect", { x, y, width: NODE, height: Math.max(1.5, size), rx: 2, fill: COLORS[key] }),
      ends.includes(node) ? endLabel(node, places[ends.indexOf(node)]) : middleLabel(node, width),
    );
  };
  return [
    h(
      ".questions",
      flow.questions.map((question, c) => h("span", { style: `left:${xOf(c)}px` }, question)),
    ),
    h(
      "svg.sankey",
      {
        class: thread.length ? "following" : "",
        width,
        height,
        role: "img",
        "data-total": frame.entered,
        "aria-label": ends.map((node) => `${node.label} ${num(node.tokens)}`).join(", "),
      },
      h("g", flow.links.map(drawLink)),
      columns.flat().map(drawNode),
    ),
  ];
}

const nodeName = (node) => [h("tspan.strong", node.label), ` · ${num(node.tokens)}`];

/** On a plate of its own, because ribbons pass under it. */
function middleLabel(node, frameWidth) {
  const [x, y] = [node.x + NODE + 3, node.y + node.size / 2];
  const figure = num(node.tokens);
  const [lines, length] =
    frameWidth < 720
      ? [[h("tspan.strong", node.label), figure], Math.max(node.label.length, figure.length)]
      : [[nodeName(node)], node.label.length + figure.length + 2];
  const [width, top] = [7 * length + 10, y - 7 * lines.length];
  return [
    h("rect.plate", { x, y: top - 2, width, height: 14 * lines.length + 4, rx: 4 }),
    lines.map((line, n) => label("middle", x + width / 2, top + 11 + 14 * n, line)),
  ];
}

function endLabel(node, y) {
  const x = node.x + NODE + 12;
  return [
    leader(node.x + NODE + 1, node.y + node.size / 2, x - 3, y),
    label("", x, y + 3, nodeName(node)),
    label("small muted", x, y + 15, node.meaning),
  ];
}

function invitation(app, flow) {
  const ways = [];
  if (flow.facts.length) ways.push("choose a fact");
  if (app.host.get("tab") === "overview") ways.push("click a row of the Messages array");
  return ways.length > 0 && note(`To follow one thing through, ${ways.join(", or ")}.`);
}

function life(app, flow, row, fact) {
  const moments = (flow.lives[wholeId(row)] ?? []).map(([step, what]) =>
    button(`${what} · ${app.when(step)}`, () => app.go(step), {
      class: step > app.step ? "chip later" : "chip",
    }),
  );
  const state = fact && runAt(fact, app.step)?.state;
  const name = fact
    ? `The block that first held “${fact.name}”:`
    : `${labelOf(app, row).noun}, block ${row.id}:`;
  return h(
    ".life",
    h("b", name),
    moments.map((moment, index) => [index > 0 && "→", moment]),
    state && h("b", `The fact itself: ${state}.`),
  );
}
