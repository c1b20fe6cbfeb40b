// Facts against steps: in what form each one is still within the model's reach.

const runAt = (fact, step) => fact.runs.findLast((run) => run.start <= step);

VIEWS.facts = {
  name: "Facts",
  hasText: true,
  hasTrack: true,
  draw(app, width) {
    return app.using("facts", null, ({ titles, rows, meanings, chosen_as }) => {
      if (!rows.length) return empty("There is no fact to follow. Name some with facts=[…].");
      const [left, right] = [Math.round(clamp(width * 0.36, 170, 400)), 150];
      const inner = width < NARROW ? width : width - left - right - 20;
      const columns = width < NARROW ? "100%" : `${left}px ${inner}px ${right}px`;
      const chosen = rows.find((fact) => fact.name === app.host.get("fact"));
      return h(
        ".facts-view",
        heading(
          valueAt(titles, app.step),
          `Each row follows one of ${chosen_as}. Click it for its story.`,
        ),
        h(
          ".fact-grid",
          { style: `--columns:${columns}` },
          h(
            ".fact",
            h("span.scale-name", "Context size"),
            track(app, inner, 70),
            h("span.scale-name.at", capital(app.now.when)),
          ),
          rows.map((fact) => [
            factRow(app, fact, fact === chosen, inner),
            fact === chosen && factStory(app, fact),
          ]),
        ),
        stateLegend(meanings),
        symbolLegend(app),
      );
    });
  },
};

function factRow(app, fact, isChosen, width) {
  const now = runAt(fact, app.step);
  return h(
    ".fact",
    {
      ...pressable(() => followFact(app, isChosen ? null : fact), `fact ${fact.name}`),
      class: isChosen ? "selected" : "",
      "data-state": now?.state ?? "",
    },
    h(
      "span.fact-text",
      { title: fact.text },
      !(app.scene.private && fact.text) && h("b", `${fact.name}${fact.text ? ": " : ""}`),
      fact.text,
    ),
    runStrip(app, fact.runs, width),
    h(
      "span.state",
      now?.state ?? h("span.muted", "not said yet"),
      now && !now.is_kept && h(".subtitle", `since ${now.cause}`),
    ),
  );
}

/** Stretches of the session, each in the colour of its state, and the slider's place. */
function runStrip(app, runs, width) {
  const steps = app.last + 1;
  return h(
    "span.runs",
    runs.map(({ start, end, state }) =>
      h(
        "span.run",
        painted(state, `left:${share(start, steps)};width:${share(end - start, steps)}`),
      ),
    ),
    h("span.now", { style: `left:${xOfStep(app, app.step, width)}px` }),
  );
}

/** Each change of a fact's state, and the passage that its state now rests on. */
function factStory(app, fact) {
  const now = runAt(fact, app.step);
  const chip = ({ start, state, cause }) =>
    button(`${state} · ${cause} · ${app.when(start)}`, () => app.go(start), { class: "chip" });
  return h(
    ".story",
    fact.text && h(".quote", fact.text),
    h(
      ".life",
      fact.runs.map((run, index) => [index > 0 && "→", chip(run)]),
    ),
    now?.passage?.[1] && [
      note(`${capital(app.now.when)}, the state rests on this passage. ${now.why}`),
      passage(now.passage),
    ],
  );
}
