// The Messages array at one step: a ribbon of the whole, and a list with a row for each block.

const NOUNS = {
  tools: "Schema",
  prompt: "Prompt",
  reply: "Reply",
  call: "Tool call",
  result: "Result",
  media: "Image",
};
const HIDDEN_BY = {
  compacted: "compacted away",
  dropped: "dropped",
  rewound: "rewound",
  reset: "cleared",
  "set-aside": "set aside",
};
const LIST = 13 * ROW;
const DETAIL = 8 * ROW; // the part of it that a selected block's text takes

const wholeId = (row) => row.whole ?? row.id;
const isSelected = (app, row) =>
  app.selection != null && (row.id === app.selection || row.whole === app.selection);
const textureOf = (row) => (row.kind === "unseen" ? "unseen" : "");

function labelOf(app, row) {
  const [tool, text = ""] = app.part("labels")?.blocks?.[row.id] ?? [];
  if (row.kind === "injected")
    return {
      noun: `Injected ${row.origin === "claude-md" ? "CLAUDE.md" : (row.origin ?? "")}`,
      text,
    };
  const noun = NOUNS[row.kind] ?? app.kinds[row.kind].label;
  return {
    noun: !tool ? noun : row.kind === "call" ? `Tool: ${tool}` : `${tool} ${noun.toLowerCase()}`,
    text,
  };
}

VIEWS.messages = {
  name: "Messages",
  hasText: true,
  draw(app, width) {
    const memory = app.memory("messages", { open: new Set(), query: "" });
    const found = app.withText && memory.query ? app.part("search", memory.query)?.ids : null;
    const items = app.memo("items", [app.step, memory.open, found], () =>
      messageItems(app, memory.open, found && new Set(found)),
    );
    const chosen =
      app.selection != null &&
      (app.live.find((row) => isSelected(app, row)) ?? app.rowsById.get(app.selection));
    const height = Math.min(chosen ? LIST - DETAIL : LIST, (app.scene.rows.length + 1) * ROW);
    follow(app, memory, items, height, found);
    const largest = most(app.live, (row) =>
      row.role === "head" || row.kind === "unseen" ? 1 : row.was || row.tokens,
    );
    const messages = count(items.messages, "message");
    const sent = {
      Called: `Call ${num(app.now.calls)} sends ${messages}`,
      Blocked: `${messages}, not sent`,
    }[app.now.event];
    return h(
      ".messages",
      { class: width < 440 ? "narrow" : "", "data-messages": items.messages },
      heading(
        "The Messages array",
        found
          ? `${count(items.length, "block")} with these words`
          : (sent ?? `${messages}, sent with each call`),
        app.withText && searchBox(app, memory, "Search"),
      ),
      app.host.get("tab") === "messages" && kindLegend(app, [app.now]),
      ribbon(app, width),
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

/** The list's rows: blocks in context, folds where others were hidden, and boundary markers. */
function messageItems(app, open, found) {
  const { step, scene, now } = app;
  const lastCall = scene.steps.findLastIndex(
    (each, index) => index < step && each.event === "Called",
  );
  const items = Object.assign([], { messages: 0 });
  let [previous, fold, offset] = [null, null, app.now.tokens - sum(app.live, (row) => row.tokens)];
  for (const row of scene.rows) {
    const hidden = row.died <= step;
    if (row.born > step || (hidden && !row.fate)) continue;
    const wanted = !found || found.has(row.id);
    if (hidden) {
      if (!fold && !found) items.push((fold = { fold: row, blocks: 0, tokens: 0, last: row }));
      if (fold)
        Object.assign(fold, {
          blocks: fold.blocks + 1,
          tokens: fold.tokens + row.tokens,
          last: row.died > fold.last.died ? row : fold.last,
        });
      if (found ? wanted : open.has(fold.fold.id)) items.push({ row, hidden });
      continue;
    }
    const opens = row.role !== previous?.role;
    if (opens && row.role !== "head") items.messages++;
    // A transcript's boundary is a record beside the messages, not a block among them.
    if (row.kind === "summary" && previous?.origin !== "boundary" && !found)
      items.push({ boundary: true });
    offset += row.tokens;
    const boundary = row.origin === "boundary";
    const cached = now.cached > 0 && offset - row.tokens / 2 <= now.cached;
    const named = opens || !!found || previous.origin === "boundary";
    if (wanted)
      items.push({
        row,
        boundary,
        cached,
        opens: named,
        index: items.messages - 1,
        fresh: row.born > lastCall,
      });
    previous = row;
    fold = null;
  }
  return items;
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

function selectByKey(app, items, event) {
  const move = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (event.key === "Escape") app.select(null);
  if (!move) return;
  event.preventDefault();
  const rows = items.filter((item) => item.row).map((item) => item.row);
  const at = rows.findIndex((row) => isSelected(app, row));
  const next = rows[at < 0 ? rows.length - 1 : at + move];
  if (next) app.select(next.id);
}

function messageRow(app, memory, item, largest) {
  if (item.fold) return foldRow(app, memory, item);
  const { row, hidden, opens, cached, fresh } = item;
  const onclick = row && (() => app.select(isSelected(app, row) ? null : row.id));
  if (item.boundary)
    return h(
      ".row.boundary",
      { role: "listitem", onclick },
      h("span", "boundary marker: the old turns end here"),
    );
  const { noun, text } = labelOf(app, row);
  const badge = hidden ? "hidden" : row.how || (fresh ? "new" : "");
  const who = row.role === "head" ? "setup" : [h("span.index", item.index), row.role];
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
    swatch(app.kinds[row.kind].color, textureOf(row)),
    h("span.what", h("span.noun", noun), h("span.preview", text)),
    badge && h("span.badge", { class: badge }, badge),
    h(
      "span.meter",
      { title: row.was ? `${num(row.was)} tokens before it was ${row.how}` : null },
      row.was > 0 && h("span.fill.ghost", { style: `width:${share(row.was, largest)}` }),
      h("span.fill", {
        class: textureOf(row),
        style: `width:${share(row.tokens, largest)};background-color:${app.kinds[row.kind].color}`,
      }),
    ),
    h("span.number", num(row.tokens)),
  );
}

function foldRow(app, memory, { fold, blocks, tokens, last }) {
  const open = new Set(memory.open);
  const isOpen = open.delete(fold.id);
  return h(
    ".row.fold",
    {
      ...pressable(() => app.keep(memory, { open: isOpen ? open : open.add(fold.id) })),
      "aria-expanded": isOpen,
    },
    h(
      "span.what",
      `${isOpen ? "▾" : "▸"} ${count(blocks, "block")} ${HIDDEN_BY[last.fate] ?? "removed"}: no longer sent`,
    ),
    h("span.number", num(tokens)),
  );
}

/** Every block side by side, as wide as its tokens, with the cached prefix marked under them. */
function ribbon(app, width) {
  const { live, now, selection } = app;
  const scale = width / (sum(live, (row) => row.tokens) || 1);
  const paths = {};
  let [x, drawn, selected] = [0, 0, null];
  for (const row of live) {
    const end = x + row.tokens * scale;
    if (selection != null && isSelected(app, row))
      selected = h("rect.outline", { x, y: 1, width: Math.max(2, end - x), height: 22, rx: 2 });
    if (end - drawn >= 1) {
      // a block narrower than a pixel joins its neighbour
      paths[row.kind] =
        `${paths[row.kind] ?? ""}M${drawn.toFixed(1)} 3H${(end - (end - drawn > 3 ? 0.8 : 0)).toFixed(1)}v18H${drawn.toFixed(1)}z`;
      drawn = end;
    }
    x = end;
  }
  const onclick = (event) => {
    let left = (across(event) * width) / scale;
    app.select(live.find((row) => (left -= row.tokens) < 0)?.id ?? null);
  };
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
    Object.entries(paths).map(([kind, d]) => h("path", { d, fill: app.kinds[kind].color })),
    selected,
    cached > 0 && h("path.cache-line", { d: `M.5 23v4H${cached - 0.5}v-4` }),
    h(
      "text.small.muted",
      { y: 39 },
      now.cached ? `cached prefix: ${num(now.cached)} tokens` : "nothing cached",
    ),
    h("text.small.muted", { x: width, y: 39, "text-anchor": "end" }, "oldest → newest"),
  );
}

function blockDetail(app, row, height) {
  const memory = app.memory("detail", { raw: false });
  const mode = (label, raw) =>
    button(label, () => app.keep(memory, { raw }), { "aria-pressed": memory.raw === raw });
  return h(
    ".detail",
    { style: `height:${height}px` },
    h(
      ".detail-head",
      swatch(app.kinds[row.kind].color),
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
      : empty("The text is hidden."),
  );
}
