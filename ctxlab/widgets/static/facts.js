// Facts against steps: in what form each one is still within the model's reach.

const changeAt = (fact, step) => fact.changes.findLast(([since]) => since <= step);
const stateAt = (fact, step) => changeAt(fact, step)?.[1];

function stateLegend(states, occurs, title) {
  const entries = Object.entries(states).filter(([name]) => occurs(name));
  return h(
    ".legend.meanings",
    entries.map(([name, { color, texture, meaning }]) =>
      h(
        "span",
        swatch(color, `${texture} wide`),
        h("b", title ? `${title}, ${name}:` : `${capital(name)}:`),
        meaning,
      ),
    ),
  );
}

VIEWS.facts = {
  name: "Facts",
  hasText: true,
  hasTrack: true,
  draw(app, width) {
    return app.using("facts", null, ({ facts, states, chosen_as }) => {
      if (!facts.length) return empty("There is no fact to follow. Name some with facts=[…].");
      const [left, right] = [Math.round(clamp(width * 0.36, 170, 400)), 150];
      const inner = width - left - right - 20;
      const said = facts.map((fact) => states[stateAt(fact, app.step)]).filter(Boolean);
      const kept = said.filter((state) => state.in_context).length;
      return h(
        ".facts-view",
        heading(
          `Still in the context: ${kept} of the ${count(said.length, "fact")} said so far`,
          `Each row follows one of ${chosen_as}. Click it for its story.`,
        ),
        h(
          ".fact-grid",
          { style: `--columns:${left}px ${inner}px ${right}px` },
          h(
            ".fact",
            h("span.scale-name", "Context size"),
            track(app, inner, 70),
            h("span.scale-name.at", capital(app.when(app.step))),
          ),
          facts.map((fact) => factRow(app, fact, states, inner)),
        ),
        factStory(
          app,
          facts.find((fact) => fact.name === app.host.get("fact")),
        ),
        stateLegend(states, (name) =>
          facts.some((fact) => fact.changes.some(([, state]) => state === name)),
        ),
        symbolLegend(app),
      );
    });
  },
};

function factRow(app, fact, states, width) {
  const chosen = fact.name === app.host.get("fact");
  const change = changeAt(fact, app.step);
  const [, state, cause] = change ?? [];
  const runs = fact.changes.map(([step, name], index) =>
    run(
      app,
      step,
      fact.changes[index + 1]?.[0] ?? app.last + 1,
      states[name].color,
      states[name].texture,
    ),
  );
  return h(
    ".fact",
    {
      ...pressable(() => followFact(app, chosen ? null : fact)),
      class: chosen ? "selected" : "",
      "data-state": state ?? "",
    },
    h(
      "span.fact-text",
      { title: fact.text },
      !(app.scene.private && fact.text) && h("b", `${fact.name} `),
      fact.text,
    ),
    runStrip(app, runs, width),
    h(
      "span.state",
      state ?? h("span.muted", "not said yet"),
      state && !states[state].in_context && h(".subtitle", `since ${cause}`),
    ),
  );
}

function run(app, from, to, color, texture = "") {
  const place = `left:${share(from, app.last + 1)};width:${share(to - from, app.last + 1)}`;
  return h("span.run", { class: texture, style: `${place};background-color:${color}` });
}

const runStrip = (app, runs, width) =>
  h("span.runs", runs, h("span.now", { style: `left:${xOfStep(app, app.step, width)}px` }));

function factStory(app, fact) {
  return (
    fact &&
    h(
      "div",
      fact.text && h(".quote", fact.text),
      h(
        ".life",
        fact.changes.map(([step, state, cause], index) => [
          index > 0 && "→",
          button(`${state} · ${cause} · ${app.when(step)}`, () => app.go(step), { class: "chip" }),
        ]),
      ),
    )
  );
}
