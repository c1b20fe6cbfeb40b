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
  // Text travels in messages, never in traits, because traits can be saved with the notebook.
  const ask = (part, argument, with_text, buffers) =>
    new Promise((resolve) => {
      const id = `${prefix}${asked++}`;
      waiting.set(id, resolve);
      model.send({ id, part, argument, with_text }, undefined, buffers);
    }).catch(() => ({ error: "The kernel has stopped. Run this cell again." }));
  const stopStills = keepStillFresh(model, ask);
  disconnectWithKernel(model.widget_manager);
  const app = new App(
    {
      hasKernel: true,
      get: (name) => (name === "scene" ? scene() : model.get(name)),
      set: (name, value) => (model.set(name, value), model.save_changes()),
      watch: (callback) => model.on("change", callback),
      ask,
    },
    el,
  );
  return () => (stopStills(), app.close());
}

/**
 * An output's still is drawn when its cell runs, but a Lab goes on to show a replay, or a session
 * that has grown. This fetches the newer still, and stills.js saves it in place of the first.
 */
function keepStillFresh(model, ask) {
  let timer;
  const fetchStill = async () => {
    const still = await ask("still", null, false);
    if (!still.error) (globalThis.ctxlabStills ??= new Map()).set(model.get("_output"), still);
  };
  const soon = () => {
    clearTimeout(timer);
    if (model.get("_output")) timer = setTimeout(fetchStill, 300);
  };
  model.on("change:_scene", soon);
  soon();
  return () => clearTimeout(timer);
}

/** JupyterLab's widgets do not notice a shutdown, and would go on writing to the dead kernel. */
const watchedKernels = new WeakSet();
function disconnectWithKernel(manager) {
  const kernel = manager?.kernel;
  if (!kernel?.disposed || watchedKernels.has(kernel)) return;
  watchedKernels.add(kernel);
  kernel.disposed.connect(() => manager.disconnect());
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
