// One compaction: before beside after, each line of the summary tied to its source.

const GUTTER = 44;

VIEWS.diff = {
  name: "Compaction",
  hasText: true,
  draw(app, width) {
    const all = app.scene.marks.filter((mark) => mark.symbol === "compact");
    if (!all.length)
      return empty("There is no compaction in this trace, so nothing was replaced by a summary.");
    const index = Math.max(
      0,
      all.findLastIndex((mark) => mark.step <= app.step),
    );
    const { step, before, after } = all[index];
    const sides = app.memo("sides", [step], () => [app.liveAt(step - 1), app.liveAt(step)]);
    const turn = (label, by) =>
      button(label, () => app.go(all[index + by].step), { disabled: !all[index + by] });
    return h(
      ".diff",
      { "data-compaction": index + 1 },
      heading(
        `Compaction ${index + 1} of ${all.length}, after call ${num(app.callAt(step))}`,
        `${num(before)} tokens became ${num(after)}.`,
        all.length > 1 && [turn("← Earlier", -1), turn("Later →", 1)],
      ),
      app.memo("funnel", [step, width], () => funnel(app, sides, all[index], width)),
      app.using("diff", step, (diff) => [lostPanel(diff), diffLists(app, sides, diff, step)]),
    );
  },
};

/** Two bars on one scale. Bands show what stayed and what was squeezed into the summary. */
function funnel(app, [before, after], mark, width) {
  const [left, bar, lower] = [52, 20, 76];
  const scale =
    (width - left) / Math.max(1, ...[before, after].map((rows) => sum(rows, (row) => row.tokens)));
  const place = (rows) => {
    let x = left;
    return rows.map((row) => ({
      row,
      x: (x += row.tokens * scale) - row.tokens * scale,
      size: row.tokens * scale,
    }));
  };
  const [above, below] = [place(before), place(after)];
  const stays = new Map(below.map((each) => [wholeId(each.row), each]));
  const summary = below.find(({ row }) => row.kind === "summary" && row.born === mark.step);
  const removed = above.filter(({ row }) => !stays.has(wholeId(row)));
  const removedSize = sum(removed, (each) => each.size) || 1;
  const down = (x0, size0, x1, size1) =>
    `M${x0} ${bar}C${x0} 48 ${x1} 48 ${x1} ${lower}h${size1}C${x1 + size1} 48 ${x0 + size0} 48 ${x0 + size0} ${bar}z`;
  let into = summary?.x;
  const squeezed =
    summary &&
    removed.map(({ x, size }) => {
      const part = (summary.size * size) / removedSize;
      return down(x, size, (into += part) - part, part);
    });
  const kept = above
    .filter(({ row }) => stays.has(wholeId(row)))
    .map(({ row, x, size }) =>
      down(x, size, stays.get(wholeId(row)).x, stays.get(wholeId(row)).size),
    );
  const blocks = (placed, y) =>
    app.scene.kinds.map(({ key, color }) =>
      h("path", {
        fill: color,
        d: placed
          .filter(({ row }) => row.kind === key)
          .map(({ x, size }) => `M${x} ${y}h${size - (size > 3 ? 0.8 : 0)}v${bar}H${x}z`)
          .join(""),
      }),
    );
  const end = left + sum(below, (each) => each.size);
  const injected = sum(after, (row) =>
    row.how === "re-injected" && row.born === mark.step ? row.tokens : 0,
  );
  const tokens = sum(removed, ({ row }) => row.tokens);
  return h(
    "div",
    h(
      "svg",
      {
        width,
        height: lower + bar + 2,
        role: "img",
        "aria-label": `${num(mark.before)} tokens before, ${num(mark.after)} after`,
      },
      h("path.band", { d: kept.join(""), style: "fill:var(--cx-slate);opacity:.2" }),
      h("path.band", {
        d: squeezed ? squeezed.join("") : "",
        style: "fill:var(--cx-plum);opacity:.26",
      }),
      blocks(above, 0),
      blocks(below, lower),
      h("text.strong", { y: 14 }, "Before"),
      h("text.strong", { y: lower + 14 }, "After"),
      width - end > 350 &&
        h(
          "text.muted",
          { x: end + 10, y: lower + 14 },
          `${short(tokens)} of old turns → a ${short(summary?.row.tokens ?? 0)} summary`,
          injected > 0 && `, and ${short(injected)} injected`,
        ),
    ),
    kindLegend(
      app,
      [mark.step - 1, mark.step].map((step) => app.scene.steps[step]),
    ),
  );
}

/** The blocks before, with each run of those that no line comes from folded into one row. */
function foldUnquoted(rows, isQuoted, open) {
  const items = [];
  for (const row of rows) {
    if (isQuoted(row)) items.push({ row });
    else if (items.at(-1)?.run) items.at(-1).run.push(row);
    else items.push({ run: [row] });
  }
  return items.flatMap((item) =>
    item.run && (item.run.length < 2 || open.has(item.run[0].id))
      ? item.run.map((row) => ({ row }))
      : [item],
  );
}

function diffLists(app, sides, { lines }, step) {
  const [before, after] = sides.map((rows) =>
    rows.filter((row) => row.role !== "head" && row.origin !== "boundary"),
  );
  const memory = app.memory(`diff${step}`, { left: {}, right: {}, open: new Set() });
  const height = 11 * ROW;
  const [was, stays] = [before, after].map((rows) => new Set(rows.map(wholeId)));
  const quoted = Map.groupBy(lines, (line) => line.source);
  const sources = foldUnquoted(
    before,
    (row) => quoted.has(row.id) || stays.has(wholeId(row)),
    memory.open,
  );
  const items = after.flatMap((row) => [
    { row },
    ...(row.kind === "summary" && row.born === step ? lines.map((line) => ({ line })) : []),
  ]);
  const places = new Map(sources.flatMap(({ row }, index) => (row ? [[row.id, index]] : [])));
  const reveal = (line) => {
    memory.line = lines.indexOf(line);
    if (places.has(line?.source)) scrollTo(memory.left, places.get(line.source), height);
    if (line)
      scrollTo(
        memory.right,
        items.findIndex((item) => item.line === line),
        height,
      );
  };
  if (memory.line === undefined)
    reveal(quoted.get(app.selection ?? NaN)?.[0] ?? lines.find((line) => places.has(line.source)));
  const chosen = lines[memory.line];
  const pickLine = (line) => (reveal(line), app.select(line.source));
  const pickRow = (row) => (reveal(quoted.get(row.id)?.[0]), app.select(row.id));
  const blockRow = (row, tag, attributes) =>
    h(
      ".row",
      {
        ...attributes,
        class: isSelected(app, row) || row.id === chosen?.source ? "selected" : "",
        "data-id": row.id,
      },
      swatch(app.kinds[row.kind].color),
      h(
        "span.what",
        h("span.noun", labelOf(app, row).noun),
        h("span.preview", labelOf(app, row).text),
      ),
      tag,
      h("span.number", num(row.tokens)),
    );
  const badge = (style, text) => h("span.badge", { class: style }, text);
  const left = windowed(
    app,
    memory.left,
    height,
    sources,
    ({ row, run }) =>
      run
        ? h(
            ".row.fold",
            pressable(() => app.keep(memory, { open: memory.open.add(run[0].id) })),
            h("span.what", `▸ ${count(run.length, "block")}, not quoted`),
            h("span.number", num(sum(run, (each) => each.tokens))),
          )
        : blockRow(
            row,
            stays.has(wholeId(row))
              ? badge("kept", "kept")
              : quoted.has(row.id)
                ? badge("quoted", `quoted ${quoted.get(row.id).length}×`)
                : badge("hidden", "not quoted"),
            pressable(() => pickRow(row)),
          ),
    { key: step, "aria-label": "Before" },
  );
  const right = windowed(
    app,
    memory.right,
    height,
    items,
    ({ row, line }) =>
      row
        ? blockRow(
            row,
            was.has(wholeId(row))
              ? badge("kept", "kept")
              : badge(row.how || "new", row.how || "new"),
          )
        : h(
            ".row.line",
            {
              ...pressable(() => pickLine(line)),
              class: `${line === chosen ? "selected" : ""} ${line.text.startsWith("#") ? "section" : ""}`,
            },
            h(
              "span.what",
              line.text.replace(/^#+ /, "") ||
                (line.source == null ? "a line with no match" : `a line from block ${line.source}`),
            ),
          ),
    { key: step, "aria-label": "After" },
  );
  const ties = items
    .map(({ line }, index) => {
      const [y0, y1] = [
        (places.get(line?.source) + 0.5) * ROW - memory.left.top,
        (index + 0.5) * ROW - memory.right.top,
      ];
      const style = line === chosen ? "selected" : y0 === clamp(y0, 0, height) ? "" : "far";
      return (
        !Number.isNaN(y0) &&
        y1 > 0 &&
        y1 < height &&
        h("path.tie", { class: style, d: curve(0, clamp(y0, 0, height), GUTTER, y1) })
      );
    })
    .filter(Boolean);
  return [
    h(
      ".sides",
      { style: `grid-template-columns:minmax(0,1fr) ${GUTTER}px minmax(0,1fr)` },
      h(".title", "Before: the old turns"),
      h("span"),
      h(".title", "After: click a line for its source"),
      left,
      h("svg", { width: GUTTER, height, "aria-hidden": true }, ties),
      right,
      h(".list-foot", scrollCue(memory.left, sources, height)),
      h("span"),
      h(".list-foot", scrollCue(memory.right, items, height)),
    ),
    chosen?.text &&
      h(
        ".sides.quotes",
        { style: `grid-template-columns:minmax(0,1fr) ${GUTTER}px minmax(0,1fr)` },
        chosen.source == null
          ? note("No block shares this line's wording: it is a heading, or a free paraphrase.")
          : h("div", note("The source says"), h(".quote", chosen.quote)),
        h("span.arrow", "→"),
        h("div", note("The summary says"), h(".quote", chosen.text)),
      ),
  ];
}

function lostPanel({ facts, sheet: parts }) {
  const first = parts.findIndex((part) => part.style === "note");
  const notes = first < 0 ? parts.length : first;
  return h(
    ".lost",
    h(".title", "What was lost"),
    facts.map(({ name, text, state, meaning }) =>
      h(
        ".item",
        h("b", `The fact “${name}” is now ${state}: `),
        `${meaning}.`,
        text && h(".quote", text),
      ),
    ),
    sheet(parts.slice(0, notes)),
    notes < parts.length &&
      h("details.caveats", h("summary", "What else was checked"), sheet(parts.slice(notes))),
  );
}
