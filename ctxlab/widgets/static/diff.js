// One compaction: before beside after, each line of the summary tied to its source.

const GUTTER = 44;
const SIDE = 11 * ROW; // the height of each list
const SPARE_ROWS = 200; // drawn out of sight, so that Tab always finds the next row

VIEWS.diff = {
  name: "Compaction",
  hasText: true,
  draw(app, width) {
    const steps = app.scene.nearest_compaction.map(([, step]) => step);
    if (!steps.length)
      return empty("There is no compaction in this trace, so nothing was replaced by a summary.");
    const step = valueAt(app.scene.nearest_compaction, app.step);
    const index = steps.indexOf(step);
    const turn = (label, to) => button(label, () => app.go(to), { disabled: to === undefined });
    const turns = steps.length > 1 && [
      turn("← Earlier", steps[index - 1]),
      turn("Later →", steps[index + 1]),
    ];
    return h(
      ".diff",
      { "data-compaction": index + 1 },
      app.using("compaction", step, (chart) => [
        heading(chart.title, chart.subtitle, turns),
        app.memo("funnel", [chart, width], () => funnel(chart, width)),
        h(
          ".lost",
          h(".title", "What was lost"),
          app.using("lost", step, (lost) => sheet(lost.sheet)),
        ),
        app.using("summary", step, ({ lines }) => diffLists(app, chart, lines, step, width)),
      ]),
    );
  },
};

/** Two bars on one scale. Bands show what stayed and what was squeezed into the summary. */
function funnel({ before, after, bands, kinds, note: squeezed }, width) {
  const [bar, lower] = [20, 76];
  const scale = width / Math.max(1, before.tokens, after.tokens);
  const down = ({ above, below }) => {
    const [x0, size0, x1, size1] = [...above, ...below].map((tokens) => tokens * scale);
    const [end0, end1] = [x0 + size0, x1 + size1];
    return `M${x0} ${bar}C${x0} 48 ${x1} 48 ${x1} ${lower}H${end1}C${end1} 48 ${end0} 48 ${end0} ${bar}z`;
  };
  const tied = (part) => {
    const paths = bands.filter((band) => band.part === part).map(down);
    return h("path.band", { class: part, d: paths.join("") });
  };
  const side = ({ pieces, tokens }, y) =>
    h(
      "g.bar",
      { "data-tokens": tokens },
      piecePaths(pieces, (p) => p.width ?? 0, scale, y, bar),
    );
  const words = ({ name, tokens, sum }) =>
    h("p.sum", h("b", `${name}: ${num(tokens)}`), ` = ${sum}`);
  return h(
    "div",
    words(before),
    h(
      "svg",
      { width, height: lower + bar, role: "img", "aria-label": "The context before and after" },
      tied("kept"),
      tied("summary"),
      side(before, 0),
      side(after, lower),
    ),
    words(after),
    squeezed && note(squeezed),
    kindLegend(Object.entries(kinds)),
  );
}

/** The pieces before, with each run of those that no line comes from folded under one row. */
function foldUnquoted(pieces, quoted, open) {
  const items = [];
  for (const piece of pieces) {
    if (piece.block == null || piece.part === "kept" || quoted.has(piece.block))
      items.push({ piece });
    else if (items.at(-1)?.run) items.at(-1).run.push(piece);
    else items.push({ run: [piece] });
  }
  return items.flatMap((item) => {
    const rows = item.run?.map((piece) => ({ piece }));
    if (!rows || rows.length < 2) return rows ?? [item];
    return open.has(item.run[0].block) ? [{ ...item, isOpen: true }, ...rows] : [item];
  });
}

function diffLists(app, { before, after }, lines, step, width) {
  const memory = app.memory(`diff${step}`, {
    left: { top: 0 },
    right: { top: 0 },
    open: new Set(),
  });
  const quoted = new Map();
  for (const line of lines)
    for (const id of [line.source, ...line.others]) quoted.set(id, [...(quoted.get(id) ?? []), line]);
  const sources = foldUnquoted(before.pieces, quoted, memory.open);
  const summary = after.pieces.find((piece) => piece.part === "summary");
  const results = after.pieces.flatMap((piece) => [
    { piece },
    ...(piece === summary ? lines.map((line) => ({ line })) : []),
  ]);
  const places = new Map(
    sources.flatMap(({ piece }, index) => (piece?.block != null ? [[piece.block, index]] : [])),
  );
  const reveal = (line) => {
    memory.line = lines.indexOf(line);
    if (places.has(line?.source)) scrollTo(memory.left, places.get(line.source), SIDE);
    const index = results.findIndex((item) => line && item.line === line);
    if (index >= 0) scrollTo(memory.right, index, SIDE);
  };
  // Open on a line that stands in for something: not on a kept block, or an older summary.
  const replaced = before.pieces.filter((p) => p.part === "replaced" && p.kind !== "summary");
  const spoken = new Set(replaced.map((piece) => piece.block));
  const isWorthOpening = (line) =>
    places.has(line.source) && spoken.has(line.source) && line.text.length > 20;
  if (memory.line === undefined)
    reveal(quoted.get(app.selection ?? NaN)?.[0] ?? lines.find(isWorthOpening));
  const chosen = lines[memory.line];

  const unquoted = lines.length ? "not quoted" : "replaced"; // with no lines, nobody has looked
  const drawRow = (side) => (item) => {
    const { piece, run, line } = item;
    if (run) return unquotedRow(app, memory, item, unquoted);
    if (line) return lineRow(line, chosen, lines, () => (reveal(line), app.select(line.source)));
    const times = quoted.get(piece.block ?? NaN)?.length;
    const badge = piece.part !== "replaced" ? piece.part : times ? "quoted" : unquoted;
    const pick = () => (reveal(quoted.get(piece.block)?.[0]), app.select(piece.block));
    const isChosen = piece.block != null && [app.selection, chosen?.source].includes(piece.block);
    return pieceRow(app, piece, badge, times, {
      ...(piece.block != null && pressable(pick, `${side} ${piece.block}`)),
      class: isChosen ? "selected" : "",
    });
  };
  const list = (name, title, scroll, items) => {
    const height = Math.min(SIDE, ROW * items.length);
    return h(
      ".side",
      h(".title", title),
      windowed(app, scroll, height, items, drawRow(name), {
        key: step,
        spare: SPARE_ROWS,
        onkeydown: focusByKey,
        "aria-label": name,
      }),
      h(".list-foot", scrollCue(scroll, items, height), h("span", "tokens")),
    );
  };
  const selected = app.rowsById.get(app.selection);
  return [
    h(
      ".sides",
      list(
        "Before",
        app.withText ? "Before: click a row for its text" : "Before",
        memory.left,
        sources,
      ),
      width >= NARROW && (lines.length ? ties(results, places, memory, chosen) : h("span")),
      list(
        "After",
        lines.length ? "After: click a line for its source" : "After",
        memory.right,
        results,
      ),
    ),
    chosen && sourceAndLine(chosen),
    selected && blockDetail(app, selected, 200),
  ];
}

function pieceRow(app, { block, kind, noun, tokens, part }, badge, times, attributes) {
  const isGap = part === "unseen" || part === "excess";
  return h(
    ".row",
    { ...attributes, "data-id": block },
    tokens >= 0 && swatchOf(kind),
    blockName(app, { id: block, noun }),
    !isGap &&
      (badge !== "not quoted" || block != null) &&
      h("span.badge", { "data-badge": badge }, badge, badge === "quoted" && ` ${times}×`),
    h("span.number", num(tokens)),
  );
}

function unquotedRow(app, memory, { run, isOpen = false }, unquoted) {
  const id = run[0].block;
  const toggle = () => (isOpen ? memory.open.delete(id) : memory.open.add(id), app.redraw());
  return h(
    ".row.fold",
    { ...pressable(toggle, `unquoted ${id}`), "aria-expanded": isOpen },
    h("span.what", `${isOpen ? "▾" : "▸"} ${count(run.length, "block")}, ${unquoted}`),
    !isOpen && h("span.number", num(sum(run, (piece) => piece.tokens))),
  );
}

function lineRow(line, chosen, lines, pick) {
  const style = `${line === chosen ? "selected" : ""} ${line.is_heading ? "section" : ""}`;
  const attributes = { ...pressable(pick, `line ${lines.indexOf(line)}`), class: style };
  return h(".row.line", attributes, h("span.what", line.text));
}

/** The up and down arrows move the focus through a list's rows. */
function focusByKey(event) {
  const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!move) return;
  event.preventDefault();
  const rows = [...event.currentTarget.querySelectorAll("[data-focus]")];
  rows[rows.indexOf(event.target) + move]?.focus();
}

/** A curve from each line in sight to its source. */
function ties(results, places, memory, chosen) {
  const curves = results.flatMap(({ line }, index) => {
    const y0 = (places.get(line?.source) + 0.5) * ROW - memory.left.top;
    const y1 = (index + 0.5) * ROW - memory.right.top;
    if (Number.isNaN(y0) || y1 <= 0 || y1 >= SIDE) return [];
    const style = line === chosen ? "selected" : y0 === clamp(y0, 0, SIDE) ? "" : "far";
    return h("path.tie", { class: style, d: curve(0, clamp(y0, 0, SIDE), GUTTER, y1) });
  });
  return h("svg.ties", { width: GUTTER, height: SIDE, "aria-hidden": true }, curves);
}

function sourceAndLine(line) {
  const listed = line.others.length + 1;
  const says = listed > 1 ? `The last of its ${listed} calls says` : "The source says";
  return h(
    ".sides.quotes",
    line.passage
      ? h("div", note(says), passage(line.passage))
      : note("No one block has this line's wording: it is a heading, a count or a paraphrase."),
    h("span.arrow", "→"),
    h("div", note("The summary says"), h(".quote", line.text)),
  );
}
