// The memory store's files. They live outside the context, and outlive the session.

VIEWS.memory = {
  name: "Memory",
  hasText: true,
  standsAlone: true,
  draw(app) {
    return app.using("memory", null, ({ versions }) => {
      const latest = new Map(
        versions
          .filter((each) => each.step == null || each.step <= app.step)
          .map((each) => [each.name, each]),
      );
      const files = [...latest.values()].filter((file) => file.action !== "deleted");
      const chosen = latest.get(app.memory("memory").name) ?? files[0];
      return h(
        ".memory",
        heading(
          `The memory store: ${count(files.filter((file) => file.type !== "index").length, "file")}`,
          "Files that the agent saves for later sessions. They are kept outside the context, so no compaction can touch them.",
        ),
        !files.length
          ? empty("Nothing has been saved to memory yet.")
          : h(
              ".files",
              h(
                ".list",
                files.map((file) =>
                  h(
                    ".row",
                    {
                      ...pressable(() => app.keep(app.memory("memory"), { name: file.name })),
                      class: file === chosen ? "selected" : "",
                    },
                    h("span.what", `${file.name}.md`),
                    file.type && h("span.muted", `type: ${file.type}`),
                  ),
                ),
              ),
              h(
                ".detail",
                h(
                  ".detail-head",
                  h(
                    "span.what",
                    h("b", `${chosen.name}.md`),
                    chosen.step != null &&
                      ` · ${chosen.action} after call ${num(app.callAt(chosen.step))}`,
                    chosen.description && ` · ${chosen.description}`,
                  ),
                ),
                h(
                  "pre.text",
                  { tabindex: 0 },
                  chosen.text || (app.withText ? "" : "The text is hidden."),
                ),
              ),
            ),
      );
    });
  },
};
