// The Messages array at one step: a ribbon of the whole, and a list with a row for each block.

const LIST = 13 * ROW;
const DETAIL = 8 * ROW; // the part of it that a selected block's text takes

const wholeId = (row) => row.whole ?? row.id;
const isSelected = (app, row) =>
  app.selection != null && (row.id === app.selection || row.whole === app.selection);

/** A block's noun, with its tool's name once Python has sent that, and the start of its text. */
function labelOf(app, { id, noun }) {
  const [named = noun, text = ""] = app.part("labels")?.blocks?.[id] ?? [];
  return { noun: named, text };
}

function blockName(app, row) {
  const { noun, text } = labelOf(app, row);
  return h("span.what", { title: text || null }, h("span.noun", noun), h("span.preview", text));
}

VIEWS.messages = {
  name: "Messages",
  hasText: true,
  draw(app, width) {
    const memory = app.memory("messages", { open: new Set(), query: "" });
    const ids = app.withText && memory.query ? app.part("search", memory.query)?.ids : null;
    const found = app.memo("found", [ids], () => ids && new Set(ids));
    const items = app.memo("items", [app.step, memory.open, found], () =>
      messageItems(app, memory.open, found),
    );
    const chosen =
      app.selection != null &&
      (app.live.find((row) => isSelected(app, row)) ?? app.rowsById.get(app.selection));
    const height = Math.min(chosen && app.withText ? LIST - DETAIL : LIST, (app.scene.rows.length + 2) * ROW);
    follow(app, memory, items, height, found);
    const largest = most(app.live, (row) =>
      row.role === "head" || row.kind === "unseen" ? 1 : row.was || row.tokens,
    );
    const kinds = app.layers.filter((layer) => layer.tokens).map(({ kind, name }) => [kind, name]);
    return h(
      ".messages",
      { class: width < 480 ? "narrow" : "", "data-messages": app.now.messages },
      heading(
        "The Messages array",
        found
          ? `${count(items.length, "block")} with these words so far`
          : `${app.now.sent}: ${num(app.now.tokens)} tokens`,
        app.withText && searchBox(app, memory, "Search"),
      ),
      app.host.get("tab") === "messages" && kindLegend(kinds),
      ribbon(app, width),
      found && laterMatches(app, found),
      windowed(app, memory, height, items, (item) => messageRow(app, memory, item, largest), {
        role: "list",
        "aria-label": "Blocks. The arrow keys select one.",
        onkeydown: (event) => selectByKey(app, items, event),
      }),
      h(".list-foot", scrollCue(memory, items, height), h("span", "tokens")),
      chosen && blockDetail(app, chosen, DETAIL),
    );
  },
};

function searchBox(app, memory, placeholder) {
  const oninput = (event) => {
    clearTimeout(memory.typing);
    memory.draft = event.target.value;
    memory.typing = setTimeout(() => app.keep(memory, { query: memory.draft.trim() }), 200);
  };
  return h("input.search", {
    type: "search",
    placeholder,
    "aria-label": placeholder,
    value: memory.draft ?? "",
    oninput,
  });
}

/** The list ends at the slider, so a search says what lies beyond it. */
function laterMatches(app, found) {
  const later = app.scene.rows.filter((row) => row.born > app.step && found.has(row.id));
  if (!later.length) return null;
  const next = later.reduce((a, b) => (b.born < a.born ? b : a));
  return h(
    ".later-matches",
    `${count(later.length, "more block")} later in the session.`,
    button("Go to the next", () => app.go(next.born)),
  );
}

/** The list's rows: blocks in context, folds where others were hidden, and boundary markers. */
function messageItems(app, open, found) {
  const { step, scene, now } = app;
  const lastCall = scene.steps.findLastIndex((each, index) => index < step && each.is_call);
  const items = [];
  let [previous, fold, index, offset] = [null, null, -1, now.unseen - now.excess];
  for (const row of scene.rows) {
    const hidden = row.died <= step;
    if (row.born > step || (hidden && (!row.fate || row.back <= step))) continue;
    if (hidden && found) {
      if (found.has(row.id)) items.push({ row, hidden });
    } else if (hidden) {
      if (!fold) items.push((fold = { fold: row, blocks: 0, tokens: 0, last: row }));
      fold.blocks++;
      fold.tokens += row.tokens;
      fold.isMixed ||= row.fate !== fold.fold.fate;
      if (row.died > fold.last.died) fold.last = row;
      if (open.has(fold.fold.id)) items.push({ row, hidden });
    } else {
      const opens = row.role !== previous?.role;
      if (opens && row.role !== "head") index++;
      // A transcript's boundary is a record beside the messages, not a block among them.
      if (row.kind === "summary" && previous?.origin !== "boundary" && !found)
        items.push({ boundary: true });
      offset += row.tokens;
      const cached = now.cached > 0 && offset - row.tokens / 2 <= now.cached;
      if (!found || found.has(row.id))
        items.push({
          row,
          index,
          boundary: row.origin === "boundary",
          cached,
          opens: opens || !!found || previous.origin === "boundary",
          fresh: row.born > lastCall && !cached && !row.came_back,
        });
      [previous, fold] = [row, null];
    }
  }
  return found ? items : [...items, ...gapsOf(app)];
}

/** What the blocks lack, or have too much, to add up to the context's size. */
function gapsOf({ now, scene }) {
  return [
    { gap: "unseen", name: scene.kinds.unseen, tokens: now.unseen },
    { gap: "excess", name: scene.excess_label, tokens: -now.excess },
  ].filter(({ tokens }) => tokens);
}

/** Scrolls to what changed, but only when something has, so that the reader can scroll too. */
function follow(app, memory, items, height, found) {
  const moved = memory.step !== app.step || memory.scene !== app.scene || memory.found !== found;
  const selected =
    app.selection == null ? -1 : items.findIndex((item) => item.row && isSelected(app, item.row));
  if (selected >= 0 && (moved || memory.selection !== app.selection))
    scrollTo(memory, selected, height);
  else if (moved) {
    const changed = app.mark?.before
      ? items.findIndex((item) => item.row?.born === app.step || item.last?.died === app.step)
      : -1;
    memory.top = found ? 0 : changed >= 0 ? (changed - 2) * ROW : Infinity;
  }
  Object.assign(memory, { step: app.step, scene: app.scene, selection: app.selection, found });
}

/** The arrow keys go on from the fold that has the focus, or else from the selected row. */
function selectByKey(app, items, event) {
  const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (event.key === "Escape") app.select(null);
  if (!move) return;
  event.preventDefault();
  const { focus } = event.target.dataset;
  let at = items.findIndex(({ row, fold }) =>
    focus ? fold && focus === `fold ${fold.id}` : row && isSelected(app, row),
  );
  if (at < 0) return app.select(items.findLast((item) => item.row)?.row.id ?? null);
  do at += move;
  while (items[at] && !items[at].row);
  if (items[at]) app.select(items[at].row.id);
  event.currentTarget.focus({ preventScroll: true });
}

function messageRow(app, memory, item, largest) {
  if (item.fold) return foldRow(app, memory, item);
  if (item.gap) return gapRow(item);
  const { row, hidden, opens, cached, fresh } = item;
  const onclick = row && (() => app.select(isSelected(app, row) ? null : row.id));
  if (item.boundary)
    return h(
      ".row.boundary",
      { role: "listitem", onclick },
      h("span.marker", "boundary marker: the old turns end here"),
      row && h("span.number", num(row.tokens)),
    );
  const badge = hidden ? "hidden" : row.how || (fresh ? "new" : "");
  const title = `Its place in the Messages array. Its block is number ${row.id}.`;
  const index = h("span.index", { title }, `[${item.index}]`);
  const who = row.role === "head" ? "setup" : [index, row.role];
  const classes = [
    opens && "opens",
    cached && "cached",
    hidden && "hidden",
    isSelected(app, row) && "selected",
  ];
  return h(
    ".row",
    {
      class: classes.filter(Boolean).join(" "),
      role: "listitem",
      "data-id": row.id,
      "data-kind": row.kind,
      onclick,
    },
    h("span.who", (opens || row.role === "head") && who),
    swatchOf(row.kind),
    blockName(app, row),
    badge && h("span.badge", { "data-badge": badge }, badge),
    h(
      "span.meter",
      { title: row.was ? `${num(row.was)} tokens before it was ${row.how}` : null },
      row.was > 0 && h("span.fill.ghost", { style: `width:${share(row.was, largest)}` }),
      h("span.fill", painted(row.kind, `width:${share(row.tokens, largest)}`)),
    ),
    h("span.number", num(row.tokens)),
  );
}

const gapRow = ({ gap, name, tokens }) =>
  h(
    ".row.gap.opens",
    { role: "listitem" },
    h("span.who"),
    tokens > 0 && swatchOf(gap),
    h("span.what", name),
    h("span.number", num(tokens)),
  );

function foldRow(app, memory, { fold, blocks, tokens, isMixed }) {
  const open = new Set(memory.open);
  const isOpen = open.delete(fold.id);
  const fate = isMixed ? "removed" : fold.fate;
  const toggle = () => app.keep(memory, { open: isOpen ? open : open.add(fold.id) });
  return h(
    ".row.fold",
    { ...pressable(toggle, `fold ${fold.id}`), "aria-expanded": isOpen },
    h("span.what", `${isOpen ? "▾" : "▸"} ${count(blocks, "block")} ${fate}: no longer sent`),
    h("span.number", num(tokens)),
  );
}

/** Paths for pieces side by side, one path for each kind. A hairline parts the wider ones. */
function piecePaths(pieces, sizeOf, scale, y, height) {
  const paths = {};
  let [x, drawn] = [0, 0];
  for (const piece of pieces) {
    x += sizeOf(piece) * scale;
    if (x - drawn < 1) continue; // a piece narrower than a pixel joins its neighbour
    const [from, to] = [drawn.toFixed(1), (x - (x - drawn > 3 ? 0.8 : 0)).toFixed(1)];
    paths[piece.kind] = `${paths[piece.kind] ?? ""}M${from} ${y}H${to}v${height}H${from}z`;
    drawn = x;
  }
  return Object.entries(paths).map(([kind, d]) => h("path", { d, fill: COLORS[kind] }));
}

/** Every block side by side, as wide as its tokens, with the cached prefix marked under them. */
function ribbon(app, width) {
  const { live, now } = app;
  const scale = width / (now.tokens + now.excess || 1);
  const at = app.selection == null ? -1 : live.findIndex((row) => isSelected(app, row));
  const onclick = (event) => {
    let left = (across(event) * width) / scale;
    app.select(live.find((row) => (left -= row.tokens) < 0)?.id ?? null);
  };
  const pieces = [...live, { kind: "unseen", tokens: now.unseen }];
  const cached = (width * now.cached) / (now.tokens || 1);
  return h(
    "svg.ribbon",
    {
      width,
      height: 45,
      onclick,
      role: "img",
      "aria-label": "The blocks in order, each as wide as its tokens",
    },
    piecePaths(pieces, (row) => row.tokens, scale, 3, 18),
    at >= 0 &&
      h("rect.outline", {
        x: scale * sum(live.slice(0, at), (row) => row.tokens),
        y: 1,
        width: Math.max(2, scale * live[at].tokens),
        height: 22,
        rx: 2,
      }),
    cached > 0 && h("path.cache-line", { d: `M.5 23v4H${cached - 0.5}v-4` }),
    label(
      "small muted",
      0,
      39,
      now.cached ? `${now.is_call ? "cached prefix" : "unchanged since the last call"}: ${num(now.cached)}` : "nothing cached",
    ),
    label("small muted end", width, 39, "oldest → newest"),
  );
}

function blockDetail(app, row, height) {
  const memory = app.memory("detail", { raw: false });
  const mode = (label, raw) =>
    button(label, () => app.keep(memory, { raw }), { "aria-pressed": memory.raw === raw });
  return h(
    ".detail",
    { style: app.withText ? `height:${height}px` : null },
    h(
      ".detail-head",
      swatchOf(row.kind),
      h(
        "span.what",
        h("b", labelOf(app, row).noun),
        ` · block ${row.id} · ${count(row.tokens, "token")}, estimated`,
      ),
      app.withText && [mode("Text", false), mode("JSON", true)],
      button("✕", () => app.select(null), { "aria-label": "Close" }),
    ),
    app.withText
      ? app.using("block", row.id, (block) =>
          h(
            "pre.text",
            { key: row.id, tabindex: 0 },
            memory.raw ? block.json : block.text || "This block has no text.",
          ),
        )
      : note("The text is hidden."),
  );
}
