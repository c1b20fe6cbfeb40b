// Several policies on one conversation: tokens over time, then cost and surviving facts.

const CHART = 200; // pixels high

VIEWS.compare = {
  name: "Policies",
  timeless: true,
  draw(app, width, part = "comparison") {
    return app.using(part, null, (chart) => {
      const curves = chart.curves.map((curve, index) => {
        const [color, dash] = LINE_STYLES[index % LINE_STYLES.length];
        return { ...curve, color, dash };
      });
      const chosen = curves.find((curve) => curve.key === app.host.get("highlight"));
      const roomy = width >= 700;
      const header = ["Policy", roomy && "Its line", "Largest call", "Cost", chart.last_column];
      return h(
        ".compare",
        chart.tips && sheet(chart.tips),
        heading(
          chart.title,
          "A policy is a set of rules for a filling window. Each line is the tokens sent, call by call. Click a row to pick out its line.",
        ),
        sizeLines(chart, curves, chosen, width),
        h(
          "table.table",
          h(
            "thead",
            h(
              "tr",
              header.map((name) => name && h("th", name)),
            ),
          ),
          h(
            "tbody",
            curves.map((curve) => curveRow(app, chart, curve, curve === chosen, roomy)),
          ),
        ),
        chart.failures.map((failure) => h(".item", failure)),
        roomy && stateLegend(chart.meanings),
        chart.caveats.map((caveat) => note(caveat)),
      );
    });
  },
};

const series = ({ color, dash }, d) =>
  h("path.series", { d, stroke: color, "stroke-dasharray": dash || null });

/** In a narrow frame the lines have no names beside them: the table is their legend. */
function sizeLines({ calls, top, token_ticks, call_ticks, windows }, curves, chosen, width) {
  const room = width < NARROW ? 0 : Math.min(7 * most(curves, (each) => each.key.length) + 24, 260);
  const right = width - Math.max(room, 12);
  const x = (call) => +(AXIS + ((right - AXIS) * call) / Math.max(1, calls - 1)).toFixed(1);
  const y = (tokens) => +(CHART - ((CHART - 10) * Math.min(tokens, top)) / top).toFixed(1);
  const pen = (sizes, call) => (call && Math.min(sizes[call], sizes[call - 1]) <= top ? "L" : "M");
  const byEnd = curves
    .filter((each) => each.sizes.length)
    .sort((a, b) => b.sizes.at(-1) - a.sizes.at(-1));
  const ends = byEnd.map((each) => y(each.sizes.at(-1)));
  const places = spread(ends, 15, 8, CHART);
  const line = (curve, index) => {
    const d = curve.sizes.map((tokens, n) => `${pen(curve.sizes, n)}${x(n)} ${y(tokens)}`);
    const isOff = curve.sizes.at(-1) > top;
    return h(
      "g",
      { opacity: chosen && chosen !== curve ? 0.2 : 1 },
      series(curve, d.join("")),
      room > 0 && [
        dot(right + 12, places[index], curve.color),
        label("", right + 21, places[index] + 4, curve.key, isOff && h("tspan.muted", " ↑")),
      ],
    );
  };
  return h(
    "svg",
    { width, height: CHART + 22, role: "img", "aria-label": "Tokens per call under each policy" },
    gridLines(token_ticks, AXIS, right, y),
    label("axis end", AXIS - 6, CHART + 17, "call"),
    call_ticks.map((call) => label("axis middle", x(call - 1), CHART + 17, num(call))),
    windows.map(([tokens, text]) => [
      rule("window-line", AXIS, right, y(tokens)),
      label("axis halo", AXIS + 2, y(tokens) + 13, text),
    ]),
    byEnd.map(line),
  );
}

function curveRow(app, chart, curve, isChosen, roomy) {
  const measure = (text, bar) => h("td", h(".measure", h("span.number", text), roomy && bar));
  const facts = Object.entries(curve.facts);
  const stack = facts.map(([state, number]) =>
    h("span", {
      ...painted(
        state,
        `width:${share(
          number,
          sum(facts, ([, each]) => each),
        )}`,
      ),
      title: `${number} ${state}`,
    }),
  );
  const dearest = most(chart.curves, (each) => each.dollars);
  return h(
    "tr",
    {
      ...pressable(() => app.set("highlight", isChosen ? null : curve.key)),
      role: null,
      class: isChosen ? "selected" : "",
    },
    h(
      "td",
      h("svg.sample", { width: 22, height: 8 }, series(curve, "M0 4h22")),
      h("b", curve.label),
      h(".subtitle", curve.about),
      curve.warning && h(".warning", curve.warning),
    ),
    roomy && h("td", sparkline(curve, chart)),
    h("td", curve.peak),
    measure(curve.cost, curve.dollars > 0 && meter(curve.dollars, dearest, "var(--cx-slate)")),
    measure(curve.last_cell, facts.length > 0 && h("span.meter.stacked", stack)),
  );
}

/** One policy's line alone, since in the chart they cross each other. */
function sparkline({ sizes, color }, { calls, top }) {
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
