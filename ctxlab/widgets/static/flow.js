// The lifecycle flow: a Sankey in which every column adds up to all the tokens that ever entered.

const NODE = 10,
  NODE_GAP = 12;

VIEWS.flow = {
  name: "Lifecycle",
  hasText: true,
  draw(app, width, height = 300) {
    const facts = app.part("flow")?.facts ?? [];
    const fact = app.host.get("fact");
    const onchange = (event) =>
      followFact(
        app,
        facts.find((each) => each.name === event.target.value),
      );
    return h(
      ".flow",
      heading(
        "Where the tokens went",
        "All that has entered the context so far, and what became of it. Estimated.",
        facts.length > 0 &&
          h(
            "select.search",
            { onchange, value: fact ?? "", "aria-label": "Follow a fact" },
            h("option", { value: "" }, "Follow a fact…"),
            facts.map(({ name }) => h("option", { value: name }, name)),
          ),
      ),
      h(
        "div",
        { style: `min-height:${height + 46}px` },
        app.using("flow", null, (flow) => sankey(app, flow, width, height)),
      ),
    );
  },
};

const followedFact = (app, flow) => flow.facts.find((each) => each.name === app.host.get("fact"));

function followFact(app, fact) {
  app.set("selection", fact?.block ?? null);
  app.set("fact", fact?.name ?? null);
}

/** The tokens on each route after this step: all of them, and the followed block's. */
function routeTotals(flow, step, followed) {
  const [all, own] = [flow.routes.map(() => 0), flow.routes.map(() => 0)];
  for (const [at, block, route, tokens] of flow.moves) {
    if (at > step) break;
    all[route] += tokens;
    if (block === followed) own[route] += tokens;
  }
  return { all, own };
}

function sankey(app, flow, width, height) {
  const row = app.rowsById.get(followedFact(app, flow)?.block ?? app.selection);
  const { all, own } = routeTotals(flow, app.step, row && wholeId(row));
  const total = sum(all);
  if (!total) return empty("Nothing has entered the context yet.");
  const labelRoom = width < 820 ? 225 : 260;
  const scale = (height - 5 * NODE_GAP) / total;
  const xOf = (column) => (column * (width - labelRoom - NODE)) / (flow.columns.length - 1);
  const nodes = {};
  flow.columns.forEach((column, c) => {
    const present = column
      .map((node) => ({
        ...node,
        c,
        tokens: sum(flow.routes.map((route, r) => (route[c] === node.key ? all[r] : 0))),
      }))
      .filter((node) => node.tokens > 0);
    const gap = c === flow.columns.length - 1 ? NODE_GAP : 3 * NODE_GAP;
    let y = (height - total * scale - gap * (present.length - 1)) / 2;
    for (const node of present) {
      nodes[node.key] = { ...node, x: xOf(c), y, size: node.tokens * scale, in: y, out: y };
      y += node.tokens * scale + gap;
    }
  });
  const ends = Object.values(nodes).filter((node) => node.c === flow.columns.length - 1);
  const places = spread(
    ends.map((node) => node.y + node.size / 2),
    29,
    10,
    height - 18,
  );
  const following = own.some((tokens) => tokens > 0);
  return [
    h(
      ".questions",
      flow.questions.map((question, c) => h("span", { style: `left:${xOf(c)}px` }, question)),
    ),
    h(
      "svg.sankey",
      {
        class: following ? "following" : "",
        width,
        height,
        role: "img",
        "data-total": total,
        "aria-label": ends.map((node) => `${node.label} ${num(node.tokens)}`).join(", "),
      },
      h("g", bands(flow, nodes, all, own, scale)),
      Object.values(nodes).map((node) =>
        h(
          "g",
          { "data-node": node.key, "data-tokens": node.tokens },
          h("title", `${node.label}: ${num(node.tokens)} tokens; ${node.meaning}`),
          h("rect", {
            x: node.x,
            y: node.y,
            width: NODE,
            height: Math.max(1.5, node.size),
            rx: 2,
            fill: node.color,
          }),
          ends.includes(node) ? endLabel(node, places[ends.indexOf(node)]) : middleLabel(node),
        ),
      ),
    ),
    following ? life(app, flow, row) : invitation(app, flow),
  ];
}

function invitation(app, flow) {
  const ways = [];
  if (flow.facts.length) ways.push("choose a fact");
  if (app.host.get("tab") === "overview") ways.push("click a row of the Messages array");
  return ways.length > 0 && note(`To follow one thing through, ${ways.join(", or ")}.`);
}

function bands(flow, nodes, all, own, scale) {
  const listed = Object.values(nodes);
  return listed.flatMap((from) =>
    listed
      .filter((to) => to.c === from.c + 1)
      .map((to) => {
        const through = (totals) =>
          sum(
            flow.routes.map((route, r) =>
              route[from.c] === from.key && route[to.c] === to.key ? totals[r] : 0,
            ),
          );
        const size = through(all) * scale;
        if (!size) return null;
        const [x0, x1, y0, y1] = [from.x + NODE, to.x, from.out, to.in];
        from.out += size;
        to.in += size;
        return [
          h("path.band", {
            d: band(x0, y0, x1, y1, Math.max(1.5, size)),
            class: to.c < flow.columns.length - 1 ? "neutral" : "",
            fill: to.color,
          }),
          through(own) > 0 &&
            h("path.thread", { d: curve(x0 - NODE, y0 + size / 2, x1, y1 + size / 2) }),
        ];
      }),
  );
}

const curve = (x0, y0, x1, y1, pen = "M") =>
  `${pen}${x0} ${y0}C${(x0 + x1) / 2} ${y0} ${(x0 + x1) / 2} ${y1} ${x1} ${y1}`;
const band = (x0, y0, x1, y1, size) =>
  `${curve(x0, y0, x1, y1)}${curve(x1, y1 + size, x0, y0 + size, "L")}z`;

const tokensOf = (node) => (node.tokens < 1000 ? count(node.tokens, "token") : short(node.tokens));

/** On a plate of its own, because ribbons pass under it. */
function middleLabel(node) {
  const [x, y] = [node.x + NODE + 3, node.y + node.size / 2];
  const width = 6.7 * `${node.label} · ${tokensOf(node)}`.length + 8;
  return [
    h("rect.plate", { x, y: y - 9, width, height: 18, rx: 4 }),
    label("middle", x + width / 2, y + 4, h("tspan.strong", node.label), ` · ${tokensOf(node)}`),
  ];
}

function endLabel(node, y) {
  const x = node.x + NODE + 12;
  return [
    leader(node.x + NODE + 1, node.y + node.size / 2, x - 3, y),
    label("", x, y + 3, h("tspan.strong", node.label), ` · ${tokensOf(node)}`),
    label("small muted", x, y + 15, node.meaning),
  ];
}

function life(app, flow, row) {
  const moments = (flow.lives[wholeId(row)] ?? []).map(([step, what]) =>
    button(`${what} · ${app.when(step)}`, () => app.go(step), {
      class: step > app.step ? "chip later" : "chip",
    }),
  );
  const fact = followedFact(app, flow);
  const state = fact && stateAt(fact, app.step);
  return h(
    ".life",
    h(
      "b",
      fact
        ? `The block that first held “${fact.name}”:`
        : `${labelOf(app, row).noun}, block ${row.id}:`,
    ),
    moments.map((moment, index) => [index > 0 && "→", moment]),
    state &&
      h("b", `The fact itself is ${state === "word for word" ? "still there, " : ""}${state}.`),
  );
}
