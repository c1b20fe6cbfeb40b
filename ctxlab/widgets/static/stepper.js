// One request on its way through the four gates, a gate at a time.

VIEWS.stages = {
  name: "Stages",
  draw(app) {
    if (!app.scene.safeguards.length) return noGates(app);
    return app.using("gates", null, ({ requests, sources, explanation }) => {
      const { title, gates } = requests.find((each) => each.step >= app.step) ?? requests.at(-1);
      const marked = gates[app.mark?.level - 1]?.fired && app.mark.level;
      const level =
        app.host.get("gate") || marked || gates.findLastIndex((gate) => gate.fired) + 1 || 1;
      const move = (by) => () => app.set("gate", level + by);
      return h(
        ".stepper",
        heading(
          title,
          explanation,
          button("← Previous gate", move(-1), { disabled: level === 1 }),
          button("Next gate →", move(1), { disabled: level === 4 }),
        ),
        h(
          ".gates",
          app.scene.safeguards.map((guard, n) => gateCard(app, guard, gates[n], level)),
        ),
        gateDetail(app, gates[level - 1], level, sources),
      );
    });
  },
};

function noGates(app) {
  if (app.scene.source !== "transcript")
    return empty("No stage has judged a request in this trace.");
  return empty(
    h(
      "p",
      "A transcript records what happened, but not how it was decided. Replay it to watch each stage decide.",
    ),
    app.host.hasKernel && app.host.get("tabs").length > 1
      ? button("Choose a policy to replay it under", () => app.set("tuning", true))
      : h("code", 'ctxlab.replay(…, policy="flood")'),
  );
}

function gateCard(app, { level }, { name, does, fired, verdict, size }, current) {
  const isAhead = level > current;
  return h(
    ".gate",
    {
      ...pressable(() => app.set("gate", level)),
      class: isAhead ? "ahead" : fired ? "fired" : "",
      "aria-pressed": level === current,
    },
    h(".gate-name", h("span.gate-number", level), name),
    h(".gate-does", does),
    h(".gate-verdict", isAhead ? "Still ahead" : `${fired ? "●" : "○"} ${verdict}`),
    h(".gate-size", isAhead ? "Click to go on" : size),
  );
}

function gateDetail(app, { stages, why_none }, level, sources) {
  if (!stages.length) return h(".gate-detail", empty(why_none));
  const memory = app.memory("stepper");
  const shown =
    stages.find((card) => card.stage === memory.stage) ??
    stages.findLast((card) => card.fired) ??
    stages.at(-1);
  const drawCard = ({ stage, fired, rule, gauge: measured, numbers }) =>
    h(
      ".verdict",
      {
        ...pressable(() => app.keep(memory, { stage })),
        class: fired ? "fired" : "",
        "aria-pressed": stage === shown.stage,
      },
      h("b", capital(stage), h("span.tally", fired ? "● fired" : "○ did not fire")),
      h("p", rule),
      measured && gauge(measured),
      numbers && note(numbers),
    );
  const pieces = sources[shown.function] ?? [["", "Its source is not loaded in this Python."]];
  return h(
    ".gate-detail",
    h("b", `Inside gate ${level}: ${count(stages.length, "stage")}`),
    h(".verdicts", stages.map(drawCard)),
    h(
      ".source",
      h(".source-name", `The real code of “${shown.stage}”: ${shown.function}`),
      h(
        "pre.code",
        { key: shown.function, tabindex: 0 },
        pieces.map(([style, text]) => (style ? h("span", { class: style }, text) : text)),
      ),
    ),
  );
}

/** A stage's measure against the line at which it fires. */
function gauge([tokens, line, text]) {
  const top = 1.08 * Math.max(tokens, line);
  return h(
    ".gauge",
    h(
      "span.meter",
      h("span.fill", { style: `width:${share(tokens, top)};background-color:var(--cx-slate)` }),
      h("span.tick", { style: `left:${share(line, top)}` }),
    ),
    h("span", text),
  );
}
