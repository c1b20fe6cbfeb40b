// The whole session at once: tokens by kind, then each call's cost, then the sub-agents.

const AXIS = 50; // pixels left of the charts
const COSTS = 76; // pixels high

VIEWS.timeline = {
  name: "Timeline",
  hasTrack: true,
  hasText: true,
  draw(app, width) {
    const [{ title, summary, layers }, inner] = [app.scene.chart, width - AXIS];
    return h(
      ".timeline",
      heading(title, `${summary}. Drag to move.`, symbolLegend(app, true)),
      h(
        "div",
        { style: `margin-left:${AXIS}px` },
        track(app, inner, 220, true),
        kindLegend(layers.map((layer) => [layer.kind, layer.label])),
        app.using("cost", null, (cost) => [
          costStrip(app, cost, inner),
          lanes(app, cost.lanes, inner),
        ]),
      ),
    );
  },
};

function costStrip(app, cost, width) {
  if (!cost.top) {
    const why = "The model has no known price. ctxlab.set_price gives it one.";
    return note(cost.calls.length ? why : "No call has been made yet.");
  }
  const current = cost.calls.findLast((call) => call.step <= app.step);
  const breaks = cost.calls.filter((call) => call.cache_break).length;
  const x = xOfStep(app, app.step, width);
  return h(
    ".cost",
    h(
      ".track-legend",
      h("span", h("b", "Cost of each call"), ` · ${cost.summary}`),
      breaks > 0 && h("span.legend", h("span", h("span.ring"), `cache break (${breaks})`)),
    ),
    h(
      "svg.clickable",
      {
        width,
        height: COSTS + 2,
        onclick: (event) => app.go(Math.floor(across(event) * app.scene.steps.length)),
        role: "img",
        "aria-label": "The cost of each call",
      },
      app.memo("costs", [cost, width], () => costBars(app, cost, width)),
      h("line.cursor", { x1: x, x2: x, y2: COSTS }),
    ),
    note(current?.text ?? "No call yet.", current?.cache_break && ` ${current.cache_break}`),
  );
}

function costBars(app, { calls, top, top_label }, width) {
  const thickness = clamp(width / calls.length - 1, 1, 14);
  const x = (call) => xOfStep(app, call.step, width);
  const y = (call) => COSTS - ((COSTS - 14) * call.dollars) / top;
  const bar = (call) =>
    `M${x(call) - thickness / 2} ${COSTS}h${thickness}V${y(call)}h${-thickness}z`;
  const plain = calls.filter((call) => !call.cache_break);
  const broken = (call) =>
    h(
      "g.break",
      h("title", `${call.text} ${call.cache_break}`),
      h("path", { d: bar(call) }),
      h("circle", { cx: x(call), cy: y(call) - 6, r: 3 }),
    );
  return h(
    "g",
    rule("grid", 0, width, 14),
    rule("grid", 0, width, COSTS),
    label("axis end", -6, 18, top_label),
    label("axis end", -6, COSTS, "$0"),
    h("path.costs", { d: plain.map(bar).join("") }),
    calls.filter((call) => call.cache_break).map(broken),
  );
}

function lanes(app, agents, width) {
  const lane = ({ name, start, end, text }) => {
    const x = xOfStep(app, start, width);
    const size = Math.max(6, xOfStep(app, end, width) - x);
    const side =
      x + size / 2 > width / 2
        ? `left:0;width:${x - 12}px;text-align:right`
        : `left:${x + size + 6}px;right:0`;
    return h(
      ".lane",
      { ...pressable(() => app.go(end)), title: `${text} · ${name}` },
      h("span.lane-bar", { style: `left:${Math.min(x, width - size)}px;width:${size}px` }),
      h("span.lane-name", { style: side }, h("b", text), ` · ${name}`),
    );
  };
  const about = " · each has its own context. A bar runs until its result comes back.";
  return (
    agents.length > 0 &&
    h(
      "div",
      h(".track-legend", h("span", h("b", "Sub-agents"), about)),
      h(".lanes", agents.map(lane)),
    )
  );
}
