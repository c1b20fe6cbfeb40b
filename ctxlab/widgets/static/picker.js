// A list of the user's own sessions. Python opens the chosen one in a Lab below it.

const PIECE = 4_000_000; // bytes of an upload in one message

VIEWS.picker = {
  hasText: true,
  standsAlone: true,
  timeless: true,
  draw(app) {
    const memory = app.memory("picker", { query: "", page: 0, listed: "" });
    if (memory.listed !== memory.query) Object.assign(memory, { listed: memory.query, page: 0 });
    return h(
      ".picker",
      heading(
        "Open a session",
        "Your Claude Code sessions, newest first. They are only read, never changed.",
        app.withText && searchBox(app, memory, "Project or title"),
      ),
      app.using("sessions", { query: memory.query, page: memory.page }, (list) => [
        sessionTable(app, memory, list),
        otherSources(app, memory, list),
      ]),
      memory.status && h("p.status", { role: memory.failed ? "alert" : "status" }, memory.status),
    );
  },
};

async function attempt(app, memory, chosen, work) {
  if (memory.busy) return;
  app.keep(memory, { busy: true, chosen, failed: false, status: "Opening…" });
  const { error } = await work().catch((problem) => ({
    error: `The file could not be read: ${problem.message}`,
  }));
  app.keep(memory, { busy: false, failed: !!error, status: error });
}

function sessionTable(app, memory, { rows, more, total }) {
  if (!rows.length)
    return empty(
      total && memory.query
        ? "No session has these words in its project or title."
        : "No Claude Code session was found on this machine.",
    );
  const turn = (label, by, enabled) =>
    button(label, () => app.keep(memory, { page: memory.page + by }), { disabled: !enabled });
  return h(
    "div",
    h(
      "table.table.sessions",
      h(
        "thead",
        h(
          "tr",
          ["Project", "Title", "Last changed", "Size", "Compactions"].map((name) => h("th", name)),
        ),
      ),
      h(
        "tbody",
        rows.map(({ index, project, title, date, size, compactions }) =>
          h(
            "tr",
            {
              ...pressable(
                () => attempt(app, memory, index, () => app.host.ask("open", index, true)),
                `session ${index}`,
              ),
              role: null,
              class: memory.chosen === index ? "selected" : "",
            },
            [...(app.withText ? [project, title] : ["hidden", "hidden"]), date, size, compactions].map(
              (cell) => h("td", { title: cell }, cell),
            ),
          ),
        ),
      ),
    ),
    (more || memory.page > 0) &&
      h(
        ".header",
        turn("← Newer", -1, memory.page),
        turn("Older →", 1, more),
        h("span.facts", count(total, "file")),
      ),
  );
}

function otherSources(app, memory, { destination }) {
  const onchange = ({ target }) => {
    const [file] = target.files;
    if (file)
      attempt(app, memory, null, () =>
        upload(app, memory, file).finally(() => (target.value = "")),
      );
  };
  return h(
    ".sources",
    button("Open the sample", () =>
      attempt(app, memory, null, () => app.host.ask("open", null, true)),
    ),
    note("A generated session with two compactions."),
    button("Upload a transcript…", (event) =>
      event.currentTarget.parentNode.querySelector("input").click(),
    ),
    note(destination),
    h("input", { type: "file", hidden: true, onchange }),
  );
}

async function upload(app, memory, file) {
  for (let offset = 0; ; offset += PIECE) {
    app.keep(memory, { status: `Uploading: ${percent(offset, file.size)}` });
    const piece = await file.slice(offset, offset + PIECE).arrayBuffer();
    const answer = await app.host.ask(
      "upload",
      { name: file.name, size: file.size, offset },
      true,
      [piece],
    );
    if (answer.error || offset + PIECE >= file.size) return answer;
  }
}
