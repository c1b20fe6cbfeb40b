// Many sessions: tables whose text Python has finished. A row that is a session opens its Lab.

VIEWS.history = {
  hasText: true,
  standsAlone: true,
  timeless: true,
  draw(app) {
    const memory = app.memory("history", { shown: null, order: null, page: 0 });
    const chosen = app.host.get("chosen");
    const opener = { chosen, open: (session) => app.set("chosen", session) };
    return app.using("tables", { order: memory.order, page: memory.page }, (answer) => {
      const names = Object.keys(answer.pages);
      const shown = memory.shown ?? names[0];
      return h(
        ".history",
        heading(answer.headline, answer.note),
        historyTabs(app, memory, names, shown),
        answer.pages[shown].map((section) => sectionTable(section, opener)),
        shown === "Sessions" && historyControls(app, memory, answer),
        chosen != null &&
          h("p.status", { role: "status" }, app.part("opened", chosen)?.text ?? "Opening…"),
      );
    });
  },
};

function historyTabs(app, memory, names, shown) {
  const tab = (name) =>
    h(
      "button.tab",
      {
        role: "tab",
        "aria-selected": name === shown,
        onclick: () => app.keep(memory, { shown: name }),
      },
      name,
    );
  return h(".tabs", { role: "tablist" }, names.map(tab));
}

function historyControls(app, memory, { orders, order, more }) {
  const sort = (name) =>
    button(name, () => app.keep(memory, { order: name, page: 0 }), {
      "aria-pressed": name === order,
    });
  const turn = (label, by, enabled) =>
    button(label, () => app.keep(memory, { page: memory.page + by }), { disabled: !enabled });
  return h(
    "div",
    { style: "display:flex;flex-wrap:wrap;gap:6px;align-items:center;margin-top:10px" },
    h("span.facts", "Sort by"),
    orders.map(sort),
    h("span", { style: "flex:1" }),
    turn("← Previous", -1, memory.page),
    turn("Next →", 1, more),
  );
}

/** Paints a `Section`. With an `opener`, a row that leads to a session can be clicked. */
function sectionTable({ title, note: subtitle, columns, rows, bars, sessions, footnotes }, opener) {
  const style = (at, cell) =>
    columns[at].startsWith(">")
      ? "text-align:right;white-space:nowrap"
      : `text-align:left;white-space:${cell.length > 12 ? "normal" : "nowrap"};` +
        (cell.length > 30 ? "overflow-wrap:anywhere" : "");
  // In a narrow view, a row with a sentence in it becomes a card, whose cells carry their names.
  const isWordy = columns.map((_, at) => rows.some((cells) => cells[at].length > 30));
  const attributes = (at, cell) => ({
    style: style(at, cell),
    class: isWordy[at] ? "wordy" : "",
    "data-name": columns[at].replace(">", ""),
  });
  const kind = sessions.length ? "table.table.cards" : "table.table";
  const shown = (at, cell) => (columns[at] === "What to do" ? withCode(cell) : cell);
  const row = (cells, at) => {
    const session = sessions[at];
    const click = opener &&
      session != null && {
        ...pressable(() => opener.open(session)),
        role: null,
        class: session === opener.chosen ? "selected" : "",
        style: "cursor:pointer",
      };
    const bar = `height:8px;width:${14 * bars[at]}cqw;background:var(--cx-blue)`;
    return h(
      "tr",
      click || {},
      cells.map((cell, column) => h("td", attributes(column, cell), shown(column, cell))),
      bars.length > 0 && h("td", h("div", { style: bar })),
    );
  };
  const header = columns.map((name, at) =>
    h("th", { style: style(at, name) }, name.replace(">", "")),
  );
  return h(
    "div",
    { style: "margin-top:14px" },
    heading(title, subtitle),
    rows.length > 0 && h(kind, h("thead", h("tr", header)), h("tbody", rows.map(row))),
    footnotes.map((text) => note(text)),
  );
}
