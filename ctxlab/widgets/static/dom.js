// A view is a function from state to a tree of plain objects, and `patch` makes the page match it.
// Elements are reused, so focus, scrolling and transitions survive a redraw. Strings only ever
// become text nodes, so markup in a transcript stays text.

const SVG_TAGS = new Set(["svg", "g", "path", "rect", "line", "text", "tspan", "circle", "title"]);
const PROPERTIES = ["value", "scrollTop"];

/** h("div.card.wide", {attributes}, ...children). The attributes may be left out. */
function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const given = rest[0]?.constructor === Object && !rest[0].tag ? rest.shift() : {};
  const names = [...classes, ...(given.class ?? "").split(" ")].filter(Boolean);
  // Every class is prefixed, so that Jupyter's styles and ours never meet.
  const attributes = { ...given, class: names.map((name) => `cx-${name}`).join(" ") || null };
  const children = rest.flat(Infinity).map((child) => (child?.tag ? child : textOf(child)));
  return { tag: tag || "div", attributes, children };
}

// What is absent still takes a place, so that its siblings keep their elements.
const textOf = (child) => (child == null || child === false ? "" : String(child));

function patch(parent, children) {
  children.forEach((child, index) => {
    let node = parent.childNodes[index];
    if (!node || node.drawn?.tag !== child.tag || keyOf(node.drawn) !== keyOf(child)) {
      const fresh = create(child);
      node ? node.replaceWith(fresh) : parent.append(fresh);
      node = fresh;
    }
    if (node.drawn !== child) child.tag ? update(node, child) : (node.data = child);
    node.drawn = child;
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

/**
 * Patching reuses and removes elements, so it can take the keyboard's focus away. This gives it
 * back to the element with the same `data-focus` name. While there is none, it waits nearby.
 */
function keepingFocus(root, memory, change) {
  const [active, parents] = [document.activeElement, []];
  if (!root.contains(active)) return change();
  const own = active.dataset.focus;
  const name = memory.waitsFor ?? own;
  for (let node = active; node !== root; node = node.parentNode) parents.push(node.parentNode);
  change();
  const isIntact = active.isConnected && active.dataset.focus === own;
  if (isIntact && name === own) return;
  const twin = name && root.querySelector(`[data-focus="${CSS.escape(name)}"]`);
  memory.waitsFor = twin ? null : name;
  if (isIntact && !twin) return;
  const home = parents.find((node) => node.isConnected);
  const next = twin || home.querySelector(".cx-list") || home;
  if (next.tabIndex < 0) next.tabIndex = -1;
  next.focus({ preventScroll: true });
}

const keyOf = (tree) => tree?.attributes?.key;

function create({ tag }) {
  if (!tag) return document.createTextNode("");
  if (SVG_TAGS.has(tag)) return document.createElementNS("http://www.w3.org/2000/svg", tag);
  return document.createElement(tag);
}

function update(node, { attributes, children }) {
  const old = node.drawn?.attributes ?? {};
  for (const name in { ...old, ...attributes }) {
    const value = attributes[name];
    if (value === old[name] || name === "key" || PROPERTIES.includes(name)) continue;
    const absent = value == null || (value === false && !name.startsWith("aria-"));
    if (name.startsWith("on"))
      node[name] = value ? (event) => void value(event) : null; // false would cancel it
    else if (absent) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  patch(node, children);
  // These come last: nothing scrolls before it has a size, and a <select> needs its options.
  for (const name of PROPERTIES) {
    if (name in attributes && String(node[name]) !== String(attributes[name]))
      node[name] = attributes[name];
  }
}

const sum = (items, size = (item) => item) => items.reduce((total, item) => total + size(item), 0);
const most = (items, size = (item) => item) =>
  items.reduce((top, item) => Math.max(top, size(item)), 0);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const NUMBERS = new Intl.NumberFormat("en-US");
const num = (value) => NUMBERS.format(value).replace("-", "−");
const count = (n, noun) => `${num(n)} ${noun}${n === 1 ? "" : "s"}`;
const percent = (part, whole) => `${((100 * part) / (whole || 1)).toFixed(1)}%`;
const share = (part, whole) => `${clamp((100 * part) / (whole || 1), 0, 100).toFixed(3)}%`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** The value that a series, a list of [step, value], has at a step. */
const valueAt = (series, step) => series?.findLast(([since]) => since <= step)?.[1];

/** Moves ascending positions as little as need be to lie `gap` apart, between low and high. */
function spread(positions, gap, low, high) {
  const moved = [];
  for (const position of positions)
    moved.push(Math.max(position, (moved.at(-1) ?? low - gap) + gap));
  for (let i = moved.length - 1; i >= 0; i--)
    moved[i] = Math.min(moved[i], (moved[i + 1] ?? high + gap) - gap);
  return moved;
}

/** A disabled button can still hold the focus, so that pressing it one last time loses nothing. */
function button(label, onclick, { disabled, ...attributes } = {}) {
  const name = attributes["aria-label"] ?? label;
  const state = disabled ? { "aria-disabled": true } : { onclick };
  return h("button.button", { type: "button", "data-focus": name, ...state, ...attributes }, label);
}

const TEXTURES = {
  // so that colour is never alone
  unseen: "striped",
  summarised: "striped",
  "in memory": "dotted",
  "cannot tell": "barred",
  "only recallable": "barred",
  gone: "thin",
};
/** The attributes that paint a kind, or a fact's state. */
const painted = (key, style = "") => ({
  class: TEXTURES[key],
  style: `background-color:${COLORS[key]};${style}`,
});
const swatch = (color, texture = "") =>
  h("span.swatch", { class: texture, style: `background-color:${color}` });
const swatchOf = (key) => h("span.swatch", painted(key));
const passage = ([before, match, after]) => h(".quote", before, h("mark", match), after);
const note = (...text) => h("p.note", ...text);
const empty = (...text) => h(".empty", ...text);

function heading(title, explanation, ...tools) {
  return h(
    ".heading",
    h(
      ".heading-text",
      h(".title", { role: "heading", "aria-level": 3 }, title),
      h(".subtitle", explanation),
    ),
    tools,
  );
}

function meter(part, whole, color, texture = "") {
  return h(
    "span.meter",
    h("span.fill", {
      class: texture,
      style: `width:${share(part, whole)};background-color:${color}`,
    }),
  );
}

const label = (style, x, y, ...text) => h("text", { class: style, x, y }, ...text);
const rule = (style, x1, x2, y) => h("line", { class: style, x1, x2, y1: y, y2: y });
const leader = (x0, y0, x1, y1) => h("path.leader", { d: `M${x0} ${y0}L${x1} ${y1}` });
const dot = (x, y, fill) => h("rect", { x: x - 4.5, y: y - 4.5, width: 9, height: 9, rx: 2, fill });

function gridLines(ticks, left, right, yOf) {
  return ticks.map(([tokens, text]) => [
    rule("grid", left, right, yOf(tokens)),
    label("axis end", left - 6, yOf(tokens) + 4, text),
  ]);
}

const curve = (x0, y0, x1, y1, pen = "M") =>
  `${pen}${x0} ${y0}C${(x0 + x1) / 2} ${y0} ${(x0 + x1) / 2} ${y1} ${x1} ${y1}`;

/** How far across its element a click was, from 0 to 1. */
function across(event) {
  const box = event.currentTarget.getBoundingClientRect();
  return (event.clientX - box.left) / box.width;
}

/** Lets Enter and Space do what a click does, on what cannot be a <button>. */
function pressable(onclick, name = null) {
  const onkeydown = (event) =>
    ["Enter", " "].includes(event.key) && (event.preventDefault(), onclick(event));
  return { onclick, onkeydown, tabindex: 0, role: "button", "data-focus": name };
}

const ROW = 24; // the height of a list's row, in pixels

/**
 * A list that draws only the rows in sight, and `spare` more on each side, so its cost does not
 * grow with its length.
 * `memory.top` is its scroll position. Setting it scrolls the list.
 */
function windowed(app, memory, height, items, drawRow, { spare = 4, ...attributes } = {}) {
  memory.top = clamp(memory.top ?? 0, 0, Math.max(0, items.length * ROW - height));
  const first = Math.max(0, Math.floor(memory.top / ROW) - spare);
  const rows = items.slice(first, Math.ceil((memory.top + height) / ROW) + spare);
  const onscroll = (event) => app.keep(memory, { top: event.currentTarget.scrollTop });
  return h(
    ".list",
    {
      style: `height:${height}px`,
      onscroll,
      onkeyup: onscroll, // Tab scrolls to a row at once, and the scroll event comes later
      scrollTop: memory.top,
      tabindex: 0,
      ...attributes,
    },
    h(
      ".list-rows",
      { style: `height:${items.length * ROW}px;padding-top:${first * ROW}px` },
      rows.map((item, index) => drawRow(item, first + index)),
    ),
  );
}

/** Many systems hide scrollbars, so a list says how much of it is out of sight. */
function scrollCue(memory, items, height) {
  const above = Math.round(memory.top / ROW);
  const below = Math.max(0, items.length - above - height / ROW);
  return h(
    "span",
    [above && `↑ ${count(above, "more row")}`, below && `↓ ${count(below, "more row")}`]
      .filter(Boolean)
      .join(" · "),
  );
}

function scrollTo(memory, index, height) {
  const [top, y] = [memory.top ?? 0, index * ROW];
  if (y < top || y + ROW > top + height) memory.top = y - ROW * Math.floor(height / ROW / 3);
}
