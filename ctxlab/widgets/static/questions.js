// The five questions that someone has about a session of their own.

const TOP = 7; // rows in each ranking

/** An answer as Python lays it out: lines of a few styles, and tables. */
function sheet(parts) {
  return h(
    ".sheet",
    parts.map((part) => {
      if (part.header) {
        return h(
          "table.table.plain",
          h(
            "thead",
            h(
              "tr",
              part.header.map((cell) => h("th", cell)),
            ),
          ),
          h(
            "tbody",
            part.rows.map((row) =>
              h(
                "tr",
                row.map((cell) => h("td", cell)),
              ),
            ),
          ),
        );
      }
      const style = { heading: "title", text: "item" }[part.style] ?? part.style;
      return h("div", { class: style }, part.lead && h("b", part.lead, " "), part.text);
    }),
  );
}

VIEWS.filled = {
  name: "What filled it?",
  draw(app) {
    const { now, live, scene } = app;
    const about = (row) => app.part("labels")?.blocks?.[row.id] ?? [];
    const grouped = (nameOf) =>
      [...Map.groupBy(live.filter(nameOf), nameOf)].map(([name, rows]) => ({
        name,
        tokens: sum(rows, (row) => row.tokens),
        color: app.kinds.result.color,
      }));
    const kinds = scene.kinds.map((kind, k) => ({
      name: kind.label,
      tokens: now.levels[k],
      color: kind.color,
    }));
    const drop = now.tokens - sum(now.levels);
    const blocks = live.map((row) => ({
      name: Object.values(labelOf(app, row)).filter(Boolean).join(": "),
      tokens: row.tokens,
      color: app.kinds[row.kind].color,
      row,
    }));
    const agents = (app.part("cost")?.lanes ?? []).filter((lane) => lane.start <= app.step);
    const fullest = scene.steps.reduce(
      (best, step, index) =>
        step.event === "Called" && step.tokens >= scene.steps[best].tokens ? index : best,
      0,
    );
    const chosen = app.rowsById.get(app.selection);
    return h(
      ".filled",
      heading(
        `What filled the window: ${app.when(app.step)}${app.step === fullest ? ", its fullest" : ""}`,
        `${num(now.tokens)} tokens, ${basisOf(now)}. Each row gives its tokens and its share of these, both estimated.`,
        app.step !== fullest && button("Go to the fullest call", () => app.go(fullest)),
      ),
      h(
        ".rankings",
        ranking(
          app,
          "By kind",
          [...kinds, { name: "Unexplained drop", tokens: drop, color: "transparent" }],
          Infinity,
        ),
        ranking(
          app,
          "Results, by tool",
          grouped((row) => row.kind === "result" && about(row)[0]),
        ),
        ranking(app, "The largest blocks", blocks),
        ranking(
          app,
          "By file",
          grouped((row) => about(row)[2]),
          TOP,
          "path",
        ),
        ranking(
          app,
          "Sub-agents, each at its fullest, in a window of its own",
          agents.map((lane) => ({ name: lane.name, tokens: lane.peak, color: "var(--cx-slate)" })),
        ),
      ),
      chosen && blockDetail(app, chosen, 200),
    );
  },
};

function ranking(app, title, parts, limit = TOP, style = "") {
  const ranked = parts.filter((part) => part.tokens).sort((a, b) => b.tokens - a.tokens);
  return (
    ranked.length > 0 &&
    h(
      ".ranking",
      h(".title", title),
      ranked
        .slice(0, limit)
        .map(({ name, tokens, color, row }) =>
          h(
            ".row",
            {
              ...(row && pressable(() => app.select(row.id))),
              class: row && isSelected(app, row) ? "selected" : "",
            },
            h("span.what", { class: style, title: name }, h("bdi", name)),
            meter(tokens, most(app.now.levels), color),
            h("span.number", num(tokens)),
            h("span.number.muted", `${((100 * tokens) / (app.now.tokens || 1)).toFixed(1)}%`),
          ),
        ),
      ranked.length > limit &&
        note(
          `and ${num(ranked.length - limit)} more, with ${num(sum(ranked.slice(limit), (part) => part.tokens))} tokens`,
        ),
    )
  );
}

VIEWS.cost = {
  name: "What did it cost?",
  hasTrack: true,
  draw: (app, width) => [
    VIEWS.timeline.draw(app, width),
    app.part("cost")?.sheet && sheet(app.part("cost").sheet),
  ],
};

VIEWS.lost = {
  name: "What was lost?",
  timeless: true,
  draw: (app) => app.using("losses", null, ({ sheet: parts }) => sheet(parts)),
};

VIEWS.find = {
  name: "Where did it go?",
  draw(app, width) {
    const memory = app.memory("find", { query: "" });
    if (!app.withText) return empty("Looking for a phrase needs the text, which is hidden.");
    return h(
      ".find",
      heading("Follow a phrase", "Type something that was said: a rule, a name, a number."),
      searchBox(app, memory, "A word or a phrase"),
      memory.query &&
        app.using("find", memory.query, ({ spans, sheet: parts }) => [
          spans.length > 0 &&
            h(
              "div",
              h(
                ".track-legend",
                h("span", swatch("var(--cx-blue)"), " when it was in the context"),
              ),
              runStrip(
                app,
                spans.map(([from, to]) => run(app, from, to, "var(--cx-blue)")),
                width,
              ),
            ),
          sheet(parts),
        ]),
    );
  },
};

VIEWS.helped = {
  name: "What would help?",
  timeless: true,
  draw: (app, width) => VIEWS.compare.draw(app, width, "advice"),
};
