// The two hosts of an App: a Jupyter widget, and a saved page with no kernel.

function render({ model, el }) {
  const waiting = new Map();
  const prefix = Math.random().toString(36).slice(2); // every view of a widget hears every answer
  let asked = 0;
  model.on("msg:custom", ({ id, answer, progress }) => {
    if (progress) el.querySelectorAll(".cx-waiting").forEach((note) => (note.textContent = progress));
    waiting.get(id)?.(JSON.parse(answer));
    waiting.delete(id);
  });
  let parsed = {};
  const scene = () => {
    const json = model.get("_scene");
    if (!parsed.scene || parsed.json !== json)
      parsed = { json, scene: json ? JSON.parse(json) : { steps: [], is_blank: true } };
    return parsed.scene;
  };
  const app = new App(
    {
      hasKernel: true,
      get: (name) => (name === "scene" ? scene() : model.get(name)),
      set: (name, value) => (model.set(name, value), model.save_changes()),
      watch: (callback) => model.on("change", callback),
      // Text travels in messages, never in traits, because traits can be saved with the notebook.
      ask: (part, argument, with_text, buffers) =>
        new Promise((resolve) => {
          const id = `${prefix}${asked++}`;
          waiting.set(id, resolve);
          model.send({ id, part, argument, with_text }, undefined, buffers);
        }),
    },
    el,
  );
  return () => app.close();
}

function renderPage(element, { state, answers, textless }) {
  const saved = (...key) => answers[JSON.stringify(key)];
  const holds = (id, query) => saved("block", id, true).text.toLowerCase().includes(query);
  const search = (query) => ({
    ids: state.scene.rows.map((row) => row.id).filter((id) => holds(id, query.toLowerCase())),
  });
  new App(
    {
      textless,
      get: (name) => state[name],
      set: (name, value) => (state[name] = value),
      watch() {},
      ask: async (part, argument, withText) =>
        part === "search"
          ? search(argument)
          : (saved(part, argument, withText) ?? {
              error: "This needs Python: open it in JupyterLab, with ctxlab lab.",
            }),
    },
    element,
  );
}

export { render };
