// The whole session at once: tokens by kind, then each call's cost, then the sub-agents.

const AXIS = 46; // pixels left of the charts

VIEWS.timeline = {
  name: "Timeline",
  hasTrack: true,
  hasText: true,
  draw(app, width) {
    const inner = width - AXIS;
    return h(
      ".timeline",
      heading(
        "Tokens in the context, call by call",
        "Every message and call, in order. Click or drag to jump.",
        symbolLegend(app),
      ),
      h(
        "div",
        { style: `margin-left:${AXIS}px` },
        track(app, inner, 220, true),
        kindLegend(app, app.scene.steps),
        app.using("cost", null, (cost) => [
          costStrip(app, cost, inner),
          lanes(app, cost.lanes, inner),
        ]),
      ),
    );
  },
};

const cursor = (app, width, height) =>
  h("line.cursor", {
    x1: xOfStep(app, app.step, width),
    x2: xOfStep(app, app.step, width),
    y2: height,
  });

const jumpOnClick = (app) => (event) => app.go(Math.floor(across(event) * app.scene.steps.length));

function costStrip(app, { calls, own, total, basis }, width) {
  const height = 76;
  const top = most(calls, (call) => call.cost ?? 0);
  if (!top) return note("The cost is unknown: there is no call, or no price for this model.");
  const bars = app.memo("costs", [calls, width], () => {
    const thickness = clamp(width / calls.length - 1, 1, 14);
    const bar = ({ step, cost }) =>
      `M${xOfStep(app, step, width) - thickness / 2} ${height}h${thickness}v${(-(height - 14) * cost) / top}h${-thickness}z`;
    const broken = calls.filter((call) => call.cause);
    return h(
      "g",
      h("line.grid", { x2: width, y1: 14, y2: 14 }),
      h("line.grid", { x2: width, y1: height, y2: height }),
      h("text.axis", { x: -6, y: 18, "text-anchor": "end" }, dollars(top)),
      h("text.axis", { x: -6, y: height, "text-anchor": "end" }, "$0"),
      h("path", {
        d: calls
          .filter((call) => !call.cause)
          .map(bar)
          .join(""),
        style: "fill:var(--cx-slate);opacity:.75",
      }),
      broken.map((call) =>
        h(
          "g.break",
          h("title", `Call ${app.callAt(call.step)}: ${call.cause}`),
          h("path", { d: bar(call) }),
          h("circle", {
            cx: xOfStep(app, call.step, width),
            cy: height - ((height - 14) * call.cost) / top - 6,
            r: 3,
          }),
        ),
      ),
    );
  });
  const current = calls.findLast((call) => call.step <= app.step);
  const breaks = calls.filter((call) => call.cause).length;
  return h(
    ".cost",
    h(
      ".track-legend",
      h(
        "span",
        h("b", "Cost of each call"),
        ` · together ${dollars(own)}`,
        total > own && `, or ${dollars(total)} with sub-agents and summaries`,
      ),
      breaks > 0 && h("span.legend", h("span", h("span.ring"), `cache break (${breaks})`)),
    ),
    h(
      "svg.clickable",
      {
        width,
        height: height + 2,
        onclick: jumpOnClick(app),
        role: "img",
        "aria-label": "The cost of each call",
      },
      bars,
      cursor(app, width, height),
    ),
    note(
      current
        ? `Call ${num(app.callAt(current.step))} cost ${dollars(current.cost)}.${current.cause ? ` Cache break: ${current.cause}` : ""}`
        : "No call yet.",
      ` From ${basis}.`,
    ),
  );
}

function lanes(app, agents, width) {
  if (!agents.length) return null;
  const drawn = agents.map(({ name, start, end, calls, peak }) => {
    const x = xOfStep(app, start, width);
    const size = Math.max(6, xOfStep(app, end, width) - x);
    const onLeft = x + size / 2 > width / 2;
    return h(
      ".lane",
      pressable(() => app.go(end)),
      h("span.lane-bar", { style: `left:${Math.min(x, width - size)}px;width:${size}px` }),
      h(
        "span.lane-name",
        {
          style: onLeft
            ? `left:0;width:${x - 12}px;text-align:right`
            : `left:${x + size + 6}px;right:0`,
        },
        h("b", `${count(calls, "call")}, peak ${short(peak)} tokens`),
        ` · ${name}`,
      ),
    );
  });
  return h(
    "div",
    h(
      ".track-legend",
      h(
        "span",
        h("b", "Sub-agents"),
        " · each has its own context. A bar runs until its result comes back.",
      ),
    ),
    h(".lanes", drawn),
  );
}
