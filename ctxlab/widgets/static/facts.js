// Facts against steps: in what form each one is still within the model's reach.

const stateAt = (fact, step) => fact.changes.findLast(([since]) => since <= step)?.[1];
const stateSwatch = (state, style = "") =>
  h("span.swatch", {
    class: `${state.texture} ${style}`,
    style: `background-color:${state.color}`,
  });

function stateLegend(states) {
  return h(
    ".legend.meanings",
    Object.entries(states).map(([name, state]) =>
      h("span", stateSwatch(state, "wide"), h("b", `${name}:`), state.meaning),
    ),
  );
}

VIEWS.facts = {
  name: "Facts",
  hasText: true,
  hasTrack: true,
  draw(app, width) {
    return app.using("facts", null, ({ facts, states }) => {
      if (!facts.length) return empty("There is no fact to follow. Name some with facts=[…].");
      const [left, right] = [Math.round(clamp(width * 0.3, 170, 340)), 112];
      const inner = width - left - right - 20;
      const stateNow = (fact) => states[stateAt(fact, app.step)];
      const said = facts.filter(stateNow);
      const kept = said.filter((fact) => stateNow(fact).in_context).length;
      return h(
        ".facts-view",
        heading(
          `${kept} of ${count(said.length, "fact")} so far ${kept === 1 ? "is" : "are"} still in the context`,
          "Each row follows one fact through the session. Click one for its story.",
        ),
        symbolLegend(app),
        h(
          ".fact-grid",
          { style: `--columns:${left}px ${inner}px ${right}px` },
          h(
            ".fact.head",
            h("span.scale-name", "Context size"),
            track(app, inner, 54),
            h("span.scale-name.at", "At this step"),
          ),
          facts.map((fact) => factRow(app, fact, states, inner)),
        ),
        stateLegend(states),
        factStory(
          app,
          facts.find((fact) => fact.name === app.host.get("fact")),
        ),
      );
    });
  },
};

function factRow(app, fact, states, width) {
  const chosen = fact.name === app.host.get("fact");
  const now = stateAt(fact, app.step);
  const runs = fact.changes.map(([step, name], index) => {
    const end = fact.changes[index + 1]?.[0] ?? app.last + 1;
    return h("span.run", {
      class: states[name].texture,
      title: name,
      style: `left:${share(step, app.last + 1)};width:${share(end - step, app.last + 1)};background-color:${states[name].color}`,
    });
  });
  return h(
    ".fact",
    {
      ...pressable(() => followFact(app, chosen ? null : fact)),
      class: chosen ? "selected" : "",
      "data-state": now ?? "",
    },
    h(
      "span.what",
      { title: fact.text },
      app.scene.private && fact.text
        ? fact.text
        : [h("span.noun", fact.name), h("span.preview", fact.text)],
    ),
    h("span.runs", runs, h("span.now", { style: `left:${xOfStep(app, app.step, width)}px` })),
    h("span.state", now ? [stateSwatch(states[now]), now] : h("span.muted", "not said yet")),
  );
}

function factStory(app, fact) {
  if (!fact) return null;
  return h(
    "div",
    fact.text && h(".quote", fact.text),
    h(
      ".life",
      fact.changes.map(([step, state, why], index) => [
        index > 0 && "→",
        button(`${state} · ${why} · ${app.when(step)}`, () => app.go(step), { class: "chip" }),
      ]),
    ),
  );
}
