// Several policies on one conversation: tokens over time, then cost and surviving facts.

VIEWS.compare = {
  name: "Policies",
  timeless: true,
  draw(app, width, part = "comparison") {
    return app.using(part, null, ({ outcomes, states, caveat, tips }) => {
      const chosen = outcomes.find((outcome) => outcome.label === app.host.get("highlight"));
      return h(
        ".compare",
        tips && sheet(tips),
        heading(
          "The same conversation under other policies",
          "Tokens sent with each call. Click a row to bring its line forward.",
        ),
        sizeLines(outcomes, chosen, width),
        outcomeTable(app, outcomes, states, chosen),
        stateLegend(states),
        note(caveat),
      );
    });
  },
};

function sizeLines(outcomes, chosen, width) {
  const [height, room] = [
    230,
    clamp(7 * most(outcomes, (outcome) => outcome.label.length) + 24, 120, 240),
  ];
  const [peak, window] = [
    most(outcomes, (outcome) => outcome.peak),
    most(outcomes, (outcome) => outcome.window),
  ];
  const top = Math.min(peak, 1.25 * window) || 1; // a line far over the window would flatten the others
  const calls = most(outcomes, (outcome) => outcome.sizes.length);
  const x = (call) => +(AXIS + ((width - AXIS - room) * call) / Math.max(1, calls - 1)).toFixed(1);
  const y = (tokens) => +(height - ((height - 10) * Math.min(tokens, top)) / top).toFixed(1);
  // The pen is lifted while a line is above the chart.
  const path = (sizes) =>
    sizes
      .map(
        (tokens, call) =>
          `${call && Math.min(tokens, sizes[call - 1]) <= top ? "L" : "M"}${x(call)} ${y(tokens)}`,
      )
      .join("");
  const byEnd = outcomes
    .filter((outcome) => outcome.sizes.length)
    .sort((a, b) => b.sizes.at(-1) - a.sizes.at(-1));
  const places = spread(
    byEnd.map((outcome) => y(outcome.sizes.at(-1))),
    15,
    8,
    height,
  );
  return h(
    "svg",
    { width, height: height + 22, role: "img", "aria-label": "Tokens per call under each policy" },
    ticks(top, 4).map((tokens) => [
      h("line.grid", { x1: AXIS, x2: width - room, y1: y(tokens), y2: y(tokens) }),
      h("text.axis", { x: AXIS - 6, y: y(tokens) + 4, "text-anchor": "end" }, short(tokens)),
    ]),
    ticks(calls, width / 130).map((call) =>
      h(
        "text.axis",
        { x: x(Math.max(0, call - 1)), y: height + 15, "text-anchor": call ? "middle" : "start" },
        call ? num(call) : "call 1",
      ),
    ),
    [...new Set(outcomes.map((outcome) => outcome.window))]
      .filter((tokens) => tokens <= top)
      .map((tokens) => [
        h("line.window-line", { x1: AXIS, x2: width - room, y1: y(tokens), y2: y(tokens) }),
        h("text.axis.halo", { x: AXIS + 2, y: y(tokens) + 13 }, `${short(tokens)} window`),
      ]),
    byEnd.map((outcome, index) =>
      h(
        "g",
        { opacity: chosen && chosen !== outcome ? 0.25 : 1 },
        h("path.series", {
          d: path(outcome.sizes),
          stroke: outcome.color,
          "stroke-dasharray": outcome.dash || null,
        }),
        outcome.sizes.at(-1) <= top &&
          h("path.leader", {
            style: `stroke:${outcome.color}`,
            d: `M${x(outcome.sizes.length - 1) + 2} ${y(outcome.sizes.at(-1))}L${width - room + 10} ${places[index]}`,
          }),
        h("rect", {
          x: width - room + 11,
          y: places[index] - 4,
          width: 8,
          height: 8,
          rx: 4,
          fill: outcome.color,
        }),
        h(
          "text",
          { x: width - room + 23, y: places[index] + 4 },
          outcome.label,
          outcome.sizes.at(-1) > top && ` ↑ ${short(outcome.sizes.at(-1))}`,
        ),
      ),
    ),
  );
}

function outcomeTable(app, outcomes, states, chosen) {
  const measure = (value, pick, text) =>
    h(
      "td",
      h(
        ".measure",
        h("span.number", text),
        meter(
          value ?? 0,
          most(outcomes, (outcome) => pick(outcome) ?? 0),
          "var(--cx-slate)",
        ),
      ),
    );
  const hasFacts = outcomes.some((outcome) => sum(Object.values(outcome.facts)));
  return h(
    "table.table",
    h(
      "thead",
      h(
        "tr",
        ["Policy", "Peak tokens", "Cost", hasFacts && "Facts kept at the end", "Compactions"]
          .filter(Boolean)
          .map((name) => h("th", name)),
      ),
    ),
    h(
      "tbody",
      outcomes.map((outcome) => {
        const facts = sum(Object.values(outcome.facts));
        return h(
          "tr",
          {
            ...pressable(() => app.set("highlight", outcome === chosen ? null : outcome.label)),
            role: null,
            class: outcome === chosen ? "selected" : "",
          },
          h(
            "td",
            h(
              "svg.sample",
              { width: 26, height: 8 },
              h("path.series", {
                d: "M0 4h26",
                stroke: outcome.color,
                "stroke-dasharray": outcome.dash || null,
              }),
            ),
            outcome.label,
            outcome.blocked > 0 && h("span.badge", `no room for ${count(outcome.blocked, "call")}`),
          ),
          measure(outcome.peak, (each) => each.peak, short(outcome.peak)),
          measure(outcome.cost, (each) => each.cost, dollars(outcome.cost)),
          hasFacts &&
            h(
              "td",
              h(
                ".measure",
                h("span.number", `${outcome.kept} of ${facts}`),
                h(
                  "span.meter.stacked",
                  Object.entries(states).map(([name, state]) =>
                    h("span", {
                      class: state.texture,
                      title: `${outcome.facts[name] ?? 0} ${name}`,
                      style: `width:${share(outcome.facts[name] ?? 0, facts)};background-color:${state.color}`,
                    }),
                  ),
                ),
              ),
            ),
          h("td.count", outcome.compactions),
        );
      }),
    ),
  );
}
