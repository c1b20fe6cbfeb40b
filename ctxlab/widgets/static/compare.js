// Several policies on one conversation: tokens over time, then cost and surviving facts.

const CHART = 200; // pixels high

VIEWS.compare = {
  name: "Policies",
  timeless: true,
  draw(app, width, part = "comparison") {
    return app.using(part, null, ({ outcomes, states, caveat, tips }) => {
      const chosen = outcomes.find((outcome) => outcome.label === app.host.get("highlight"));
      const top = topOf(outcomes);
      return h(
        ".compare",
        tips && sheet(tips),
        heading(
          "The same conversation under other policies",
          "A policy is a set of rules for a filling window. Each line is the tokens sent, call by call. Click a row to pick out its line. " +
            "A replay has its own summariser and no files to bring back, so even under the same policy it can differ from the original.",
        ),
        sizeLines(outcomes, chosen, top, width),
        h(
          "table.table",
          h(
            "thead",
            h(
              "tr",
              ["Policy", "Its line", "Largest call", "Cost", "Facts kept at the end"].map((name) =>
                h("th", name),
              ),
            ),
          ),
          h(
            "tbody",
            outcomes.map((outcome) => outcomeRow(app, outcome, { outcomes, states, chosen, top })),
          ),
        ),
        stateLegend(states, (name) => outcomes.some((outcome) => outcome.facts[name]), "Facts"),
        note(caveat),
      );
    });
  },
};

/** A line far over the window would flatten the others, so the chart stops a little above it. */
function topOf(outcomes) {
  return (
    Math.min(
      most(outcomes, (each) => each.peak),
      1.25 * most(outcomes, (each) => each.window),
    ) || 1
  );
}

const series = ({ color, dash }, d) =>
  h("path.series", { d, stroke: color, "stroke-dasharray": dash || null });

function sizeLines(outcomes, chosen, top, width) {
  const right = width - clamp(7 * most(outcomes, (each) => each.label.length) + 24, 170, 240);
  const calls = most(outcomes, (each) => each.sizes.length);
  const x = (call) => +(AXIS + ((right - AXIS) * call) / Math.max(1, calls - 1)).toFixed(1);
  const y = (tokens) => +(CHART - ((CHART - 10) * Math.min(tokens, top)) / top).toFixed(1);
  const pen = (sizes, call) => (call && Math.min(sizes[call], sizes[call - 1]) <= top ? "L" : "M");
  const byEnd = outcomes
    .filter((each) => each.sizes.length)
    .sort((a, b) => b.sizes.at(-1) - a.sizes.at(-1));
  const places = spread(
    byEnd.map((each) => y(each.sizes.at(-1))),
    15,
    8,
    CHART,
  );
  const line = (outcome, index) => {
    const { sizes, color } = outcome;
    return h(
      "g",
      { opacity: chosen && chosen !== outcome ? 0.2 : 1 },
      series(
        outcome,
        sizes.map((tokens, call) => `${pen(sizes, call)}${x(call)} ${y(tokens)}`).join(""),
      ),
      dot(right + 12, places[index], color),
      label(
        "",
        right + 21,
        places[index] + 4,
        outcome.label,
        sizes.at(-1) > top && h("tspan.muted", " (off the top)"),
      ),
    );
  };
  const windows = [...new Set(outcomes.map((each) => each.window))].filter(
    (tokens) => tokens <= top,
  );
  return h(
    "svg",
    { width, height: CHART + 22, role: "img", "aria-label": "Tokens per call under each policy" },
    gridLines(top, AXIS, right, y),
    ticks(calls, width / 130)
      .filter((call) => call !== 1)
      .map((call) =>
        label("axis middle", x(Math.max(0, call - 1)), CHART + 15, call ? num(call) : "call 1"),
      ),
    windows.map((tokens) => [
      rule("window-line", AXIS, right, y(tokens)),
      label("axis halo", AXIS + 2, y(tokens) + 13, `${short(tokens)} window`),
    ]),
    byEnd.map(line),
  );
}

function outcomeRow(app, outcome, { outcomes, states, chosen, top }) {
  const { label: name, about, peak, cost, facts, kept } = outcome;
  const all = sum(Object.values(facts));
  const measure = (text, bar) => h("td", h(".measure", h("span.number", text), bar));
  const part = ([state, { texture, color }]) =>
    h("span", {
      class: texture,
      title: `${facts[state]} ${state}`,
      style: `width:${share(facts[state], all)};background-color:${color}`,
    });
  return h(
    "tr",
    {
      ...pressable(() => app.set("highlight", outcome === chosen ? null : name)),
      role: null,
      class: outcome === chosen ? "selected" : "",
    },
    h(
      "td",
      h("svg.sample", { width: 22, height: 8 }, series(outcome, "M0 4h22")),
      h("b", name),
      failures(outcome),
      h(".subtitle", about),
    ),
    h(
      "td",
      sparkline(
        outcome,
        most(outcomes, (each) => each.sizes.length),
        top,
      ),
    ),
    h("td", short(peak)),
    measure(
      dollars(cost),
      meter(
        cost ?? 0,
        most(outcomes, (each) => each.cost ?? 0),
        "var(--cx-slate)",
      ),
    ),
    all
      ? measure(`${kept} of ${all}`, h("span.meter.stacked", Object.entries(states).map(part)))
      : h("td", "–"),
  );
}

function failures({ blocked, peak, window }) {
  const why = peak > window ? "would not fit" : "blocked as too full";
  return blocked > 0 && h("span.badge", `${count(blocked, "call")} ${why}`);
}

/** One policy's line alone, since in the chart they cross each other. */
function sparkline({ sizes, color }, calls, top) {
  const [width, height] = [110, 28];
  const x = (call) => ((width * call) / calls).toFixed(1);
  const edge = sizes.map(
    (tokens, call) => `V${(height * (1 - Math.min(1, tokens / top))).toFixed(1)}H${x(call + 1)}`,
  );
  return h(
    "svg",
    { width, height, "aria-hidden": true },
    h("path", { d: `M0 ${height}${edge.join("")}V${height}z`, fill: color, opacity: 0.8 }),
  );
}
