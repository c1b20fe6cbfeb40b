// The words that the pictures use, for a reader who has read nothing else.

const TERMS = {
  Call: "one request to the model. It is sent the whole context again, because a model remembers nothing.",
  Step: "one place of the slider. Each new message, call or edit is a step, so there are more steps than calls.",
  Message:
    "all that one side says in a row. The numbers down the left of the Messages array count them, from 0.",
  Block:
    "one piece of a message: a prompt, a reply, a tool call or its result. Results go back in the user's role. A block keeps its number for good.",
  Aged: "still sent, though the agent has not referred to it for a while.",
  Policy: "the rules for what to remove as the window fills.",
  "Injected text":
    "text that the program adds, such as CLAUDE.md, a reminder, or a file that it brings back after a compaction.",
  "Sent, but not saved":
    "tokens that a call was billed for, but whose text the transcript does not hold. Many files start in mid-conversation.",
  "Cached prefix":
    "the start of the context, unchanged since the last call. It is cheap to send again, but still fills the window.",
  "Session notes":
    "a summary that is kept up as the work goes, so that it is ready when a compaction needs it.",
  "Context Collapse": "drops the oldest turns, after the API has refused a request as too long.",
  "Reactive Compact": "a compaction after the API has refused a request as too long.",
  Fact: "a sentence worth remembering. Whether it is still there is judged from the context's text.",
};

/** Folded away under a view: the terms, then what this trace cannot know. */
function smallPrint({ scene }) {
  const { caveats } = scene;
  return (
    caveats &&
    h(
      "details.caveats",
      h(
        "summary",
        "How to read this",
        caveats.length > 0 && `, and ${count(caveats.length, "caveat")}`,
      ),
      caveats.map((text) => note(h("b", "Caveat: "), text)),
      Object.entries(TERMS).map(([term, meaning]) => note(h("b", `${term}: `), meaning)),
    )
  );
}

/** Each entry is a kind and its label. */
function kindLegend(entries) {
  return h(
    ".legend.wrap",
    entries.map(([kind, name]) => h("span", swatchOf(kind), name)),
  );
}

/** The states of facts, each with its meaning. */
function stateLegend(meanings) {
  return h(
    ".legend.meanings",
    Object.entries(meanings).map(([state, meaning]) =>
      h(
        "span",
        h("span.swatch.wide", painted(state)),
        h("span", h("b", capital(state)), ": ", meaning),
      ),
    ),
  );
}
