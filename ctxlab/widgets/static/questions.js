// The five questions that someone has about a session of their own.

const TOP = 7; // rows in each ranking

/** An answer as Python lays it out: lines of a few styles, and tables. */
function sheet(parts) {
  const row = (tag) => (cells) =>
    h(
      "tr",
      cells.map((cell) => h(tag, cell)),
    );
  const table = ({ header, rows }) =>
    h(
      ".scrolls",
      h("table.table.plain", h("thead", row("th")(header)), h("tbody", rows.map(row("td")))),
    );
  const plainLine = ({ style, lead, text }) =>
    h(
      "div",
      { class: { heading: "title", text: "item" }[style] ?? style },
      lead && h("b", withCode(lead), " "),
      style === "quote" ? text : withCode(text),
    );
  const line = (part) => (part.passage ? passage(part.passage) : plainLine(part));
  return h(
    ".sheet",
    parts.map((part) => (part.header ? table(part) : line(part))),
  );
}

VIEWS.filled = {
  name: "What filled it?",
  draw(app) {
    const { now, live, scene, step } = app;
    const { by_tool = {}, by_file = {} } = app.part("rankings") ?? {};
    const atStep = (series) =>
      Object.entries(series).map(([name, each]) => ({ name, tokens: valueAt(each, step) }));
    const blocks = live.filter((row) => row.role !== "head").map((row) => ({ ...row, row }));
    const chosen = app.rowsById.get(app.selection);
    return h(
      ".filled",
      heading(
        `What filled the window: ${now.when}${step === scene.fullest ? ", its fullest" : ""}`,
        `${num(now.tokens)} tokens, ${now.basis}. Each row gives its tokens and its share of these, both estimated.`,
        button("Go to the fullest call", () => app.go(scene.fullest), {
          disabled: step === scene.fullest,
        }),
      ),
      h(
        ".rankings",
        ranking(app, "By kind", app.layers, { limit: Infinity, closing: excessRow(app) }),
        ranking(app, "Results, by tool", atStep(by_tool)),
        ranking(app, "The largest blocks", blocks),
        ranking(app, "By file", atStep(by_file), { style: "path" }),
        subagentRanking(app),
      ),
      chosen && blockDetail(app, chosen, 200),
    );
  },
};

const excessRow = ({ now, scene }) =>
  now.excess > 0 && [
    h(
      ".row.gap",
      h("span.what", scene.excess_label),
      h("span.number", num(-now.excess)),
      h("span.number.muted"),
    ),
    now.note && note(now.note),
  ];

function ranking(app, title, parts, { limit = TOP, style = "", closing = null } = {}) {
  const ranked = parts.filter((part) => part.tokens).sort((a, b) => b.tokens - a.tokens);
  const rest = ranked.slice(limit);
  const drawRow = ({ name, tokens, kind = "result", row }) =>
    h(
      ".row",
      row && {
        ...pressable(() => app.select(row.id), `largest ${row.id}`),
        class: isSelected(app, row) ? "selected" : "",
      },
      row ? blockName(app, row) : h("span.what", { class: style, title: name }, h("bdi", name)),
      meter(tokens, most(app.now.levels), COLORS[kind]),
      h("span.number", num(tokens)),
      h("span.number.muted", percent(tokens, app.now.tokens)),
    );
  return (
    ranked.length > 0 &&
    h(
      ".ranking",
      h(".title", title),
      ranked.slice(0, limit).map(drawRow),
      rest.length > 0 &&
        note(`and ${num(rest.length)} more, with ${num(sum(rest, (part) => part.tokens))} tokens`),
      closing,
    )
  );
}

/** A sub-agent fills no part of the main window, so its share is of its own. */
function subagentRanking(app) {
  const lanes = (app.part("cost")?.lanes ?? []).filter((lane) => lane.start <= app.step);
  const ranked = lanes.toSorted((a, b) => b.peak - a.peak);
  return (
    lanes.length > 0 &&
    h(
      ".ranking",
      h(".title", "Sub-agents: each one's peak, and share of its own window"),
      ranked
        .slice(0, TOP)
        .map((lane) =>
          h(
            ".row",
            h("span.what", { title: lane.name }, lane.name),
            meter(lane.peak, lane.window, "var(--cx-slate)"),
            h("span.number", num(lane.peak)),
            h("span.number.muted", lane.share),
          ),
        ),
      ranked.length > TOP && note(`and ${num(ranked.length - TOP)} more`),
    )
  );
}

VIEWS.cost = {
  name: "What did it cost?",
  hasTrack: true,
  draw: (app, width) => [
    VIEWS.timeline.draw(app, width),
    app.using("bill", null, (bill) => [
      sheet(bill.sheet),
      bill.causes.map((section) => sectionTable(section)),
      sheet(bill.breaks),
    ]),
  ],
};

VIEWS.lost = {
  name: "What was lost?",
  opensAt: (app) => valueAt(app.scene.nearest_compaction, app.step),
  draw: (app, width) => [
    VIEWS.diff.draw(app, width),
    h(".below", VIEWS.facts.draw(app, width)),
    app.using("other_losses", null, (others) => sheet(others.sheet)),
  ],
};

VIEWS.find = {
  name: "Where did it go?",
  draw(app, width) {
    const memory = app.memory("find", { query: "" });
    if (!app.withText) return empty("Looking for a phrase needs the text, which is hidden.");
    const strip = (spans) => {
      const runs = spans.map(([start, end]) => ({ start, end, state: "in context" }));
      const legend = h("span", swatchOf("in context"), " when it was in the context");
      return h("div", h(".track-legend", legend), runStrip(app, runs, width));
    };
    return h(
      ".find",
      heading("Follow a phrase", "Type something that was said: a rule, a name, a number."),
      searchBox(app, memory, "A word or a phrase"),
      memory.query &&
        app.using("find", memory.query, (found) => [
          found.spans.length > 0 && strip(found.spans),
          sheet(found.sheet),
        ]),
    );
  },
};

VIEWS.helped = {
  name: "What would help?",
  timeless: true,
  draw: (app, width) => VIEWS.compare.draw(app, width, "advice"),
};

/** One of ctxlab's own sentences, with what stands between backticks set as code. */
function withCode(text) {
  return text.split(/`([^`]+)`/).map((piece, n) => (n % 2 ? h("code", piece) : piece));
}
