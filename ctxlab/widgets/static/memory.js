// The memory store's files. They live outside the context, and outlive the session.

VIEWS.memory = {
  name: "Memory",
  hasText: true,
  standsAlone: true,
  draw(app) {
    return app.using("memory", null, ({ files: versions, explanation }) => {
      const memory = app.memory("memory");
      const files = versions.filter(
        ({ start, end }) => start <= app.step && app.step < (end ?? Infinity),
      );
      const chosen = files.find((file) => file.name === memory.name) ?? files[0];
      const memories = files.filter((file) => file.type !== "index").length;
      const fileRow = ({ name, type }) =>
        h(
          ".row",
          {
            ...pressable(() => app.keep(memory, { name }), `file ${name}`),
            class: name === chosen.name ? "selected" : "",
          },
          h("span.what", name),
          type && h("span.muted", `type: ${type}`),
        );
      return h(
        ".memory",
        heading(
          `The memory store: ${count(memories, "file")}`,
          `Files that the agent saves for later sessions. ${explanation}`,
        ),
        chosen
          ? h(".files", h(".list", files.map(fileRow)), fileDetail(app, chosen))
          : empty("Nothing has been saved to memory yet."),
      );
    });
  },
};

function fileDetail(app, { name, about, text }) {
  return h(
    ".detail",
    h(".detail-head", h("span.what", h("b", name), about && ` · ${about}`)),
    h("pre.text", { tabindex: 0 }, app.withText ? text : "The text is hidden."),
  );
}
