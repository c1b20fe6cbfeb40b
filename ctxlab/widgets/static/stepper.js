// One request on its way through the four gates, a gate at a time.

VIEWS.stages = {
  name: "Stages",
  draw(app) {
    if (!app.scene.levels.length) return noGates(app);
    return app.using("gates", null, ({ requests, sources }) => {
      const request = requests.find((each) => each.step >= app.step) ?? requests.at(-1);
      const fired =
        request.gates.find((gate) => gate.fired && gate.level === app.mark?.level) ??
        request.gates.findLast((gate) => gate.fired);
      const level = app.host.get("gate") || fired?.level || 1;
      const move = (by) => () => app.set("gate", clamp(level + by, 1, 4));
      const name = request.blocked
        ? "A blocked request"
        : `The request for call ${num(app.callAt(request.step))}`;
      return h(
        ".stepper",
        heading(
          `${name}, gate by gate`,
          "Gates 1 to 3 check each request before it is sent. Gate 4 acts only if the API refuses it.",
          button("← Previous gate", move(-1), { disabled: level === 1 }),
          button("Next gate →", move(1), { disabled: level === 4 }),
        ),
        h(
          ".gates",
          GATES.map((gate) => gateCard(app, request, gate, level)),
        ),
        gateDetail(app, request, level, sources),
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
      : h("code", 'ctxlab.replay(trace, policy="flood")'),
  );
}

function verdictOf(request, level) {
  const gates = request.gates.filter((gate) => gate.level === level);
  const fired = gates.findLast((gate) => gate.fired);
  if (fired) return `● ${capital(fired.stage)} fired`;
  return gates.length ? "○ Did not fire" : "○ No stage ran";
}

function gateCard(app, request, { level, name, does }, current) {
  const verdict = verdictOf(request, level);
  const [before, after] = [request.tokens[level - 1], request.tokens[level]];
  const change = before === after ? num(after) : `${num(before)} → ${num(after)}`;
  const style = level > current ? "ahead" : verdict.startsWith("●") ? "fired" : "";
  return h(
    ".gate",
    { ...pressable(() => app.set("gate", level)), class: style, "aria-pressed": level === current },
    h(".gate-name", h("span.gate-number", level), name),
    h(".gate-does", does),
    h(".gate-verdict", level > current ? "Still ahead" : verdict),
    h(".gate-size", level > current ? "Click to go on" : `${change} tokens`),
  );
}

function gateDetail(app, request, level, sources) {
  const gates = request.gates.filter((gate) => gate.level === level);
  const memory = app.memory("stepper");
  if (!gates.length) {
    return h(
      ".gate-detail",
      empty(
        level < 4
          ? "The policy has no stage at this gate, or the request did not get this far."
          : request.blocked
            ? "The request was never sent, so the API could not refuse it."
            : "The API took the request. This gate opens only after a refusal.",
      ),
    );
  }
  const shown =
    gates.find((gate) => gate.stage === memory.stage) ??
    gates.findLast((gate) => gate.fired) ??
    gates.at(-1);
  return h(
    ".gate-detail",
    h("b", `Inside gate ${level}: ${count(gates.length, "stage")}`),
    h(
      ".verdicts",
      gates.map((gate) =>
        h(
          ".verdict",
          {
            ...pressable(() => app.keep(memory, { stage: gate.stage })),
            class: gate.fired ? "fired" : "",
            "aria-pressed": gate.stage === shown.stage,
          },
          h("b", capital(gate.stage), h("span.tally", gate.fired ? "● fired" : "○ did not fire")),
          h("p", gate.rule),
          gauge(gate.numbers),
        ),
      ),
    ),
    h(
      ".source",
      h(".source-name", `The real code of “${shown.stage}”: ${shown.function}`),
      h(
        "pre.code",
        { key: shown.function, tabindex: 0 },
        sources[shown.function]
          ? highlighted(sources[shown.function])
          : "Its source is not loaded in this Python.",
      ),
    ),
  );
}

/** A stage's measure against the line at which it fires. */
function gauge({ tokens, line, ...others }) {
  const top = 1.08 * Math.max(tokens, line);
  const rest = Object.entries(line ? others : { tokens, ...others }).filter(
    ([, value]) => value != null,
  );
  return [
    line > 0 &&
      tokens != null &&
      h(
        ".gauge",
        h(
          "span.meter",
          h("span.fill", { style: `width:${share(tokens, top)};background-color:var(--cx-slate)` }),
          h("span.tick", { style: `left:${share(line, top)}` }),
        ),
        h("span", `${num(tokens)}, ${tokens < line ? "under" : "over"} its line of ${num(line)}`),
      ),
    rest.length > 0 &&
      note(rest.map(([name, value]) => `${name.replaceAll("_", " ")} ${num(value)}`).join(" · ")),
  ];
}

const highlighted = (pieces) =>
  pieces.map(([style, text]) => (style ? h("span", { class: style }, text) : text));
