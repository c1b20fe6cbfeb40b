// A JupyterLab extension: a reopened notebook shows a widget's still picture if the widget is gone.
//
// Each ctxlab output holds two things: the id of a live widget, and a still as HTML. JupyterLab
// always picks the first, and writes "model not found" if the kernel no longer has that widget.
// So when a notebook opens, this asks its kernel which widgets it has, and takes the ids of the
// others out of the outputs. A reloaded page whose kernel still runs keeps its live views.

(() => {
  const LIVE = "application/vnd.jupyter.widget-view+json";
  const OUR_PICTURE = /^(<div class="ctxlab-still">)?<img alt="&lt;/;
  // A still comes in two layouts. An untrusted output can have no style sheet, so this is it.
  const LAYOUTS = `
    .ctxlab-still { container-type: inline-size; width: 100%; }
    @container (max-width: 640px) {
      .ctxlab-wide { display: none !important; }
      .ctxlab-narrow { display: inline !important; }
    }`;
  const HINT = "<p><small>A still picture. Run the notebook for the live view.</small></p>";

  /** The outputs that name a widget and also have a still. */
  function outputsWithStills(notebook) {
    return [...notebook.cells]
      .flatMap(({ outputs }) =>
        Array.from({ length: outputs?.length ?? 0 }, (_, n) => outputs.get(n)),
      )
      .filter(({ data }) => data[LIVE] && data["text/html"]);
  }

  /** The ids of the widgets in the notebook's kernel. One that has yet to start has none. */
  async function liveWidgets({ path, sessionContext }, sessions) {
    await sessions.refreshRunning();
    if (![...sessions.running()].some((session) => session.path === path)) return {};
    await sessionContext.ready;
    const kernel = sessionContext.session?.kernel;
    const reply = await kernel?.requestCommInfo({ target_name: "jupyter.widget" });
    return reply?.content.comms ?? {};
  }

  async function showStills(context, sessions) {
    await context.ready;
    const notebook = context.model;
    const outputs = outputsWithStills(notebook);
    if (!outputs.length) return;
    const live = await liveWidgets(context, sessions).catch(() => ({})); // its kernel died
    const wasDirty = notebook.dirty;
    for (const output of outputs) {
      const { [LIVE]: widget, ...still } = output.data;
      if (!widget || widget.model_id in live) continue;
      if (OUR_PICTURE.test(still["text/html"])) still["text/html"] += HINT;
      output.setData({ data: still });
    }
    notebook.dirty = wasDirty;
  }

  /** Changing an output would draw its widget anew, so a newer still goes only into the file. */
  function saveNewestStills(notebook) {
    const toJSON = notebook.toJSON.bind(notebook);
    notebook.toJSON = () => {
      const saved = toJSON();
      for (const output of saved.cells.flatMap((cell) => cell.outputs ?? [])) {
        const still = globalThis.ctxlabStills?.get(output.data?.[LIVE]?.model_id);
        if (still) output.data = { ...output.data, ...still };
      }
      return saved;
    };
  }

  /** ipywidgets' text boxes keep every key to themselves, so Ctrl+S would save nothing there. */
  function saveFromThePanel(commands, event) {
    const isSave = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "s";
    if (!isSave || !event.target.matches?.(".cx-policy input")) return;
    event.preventDefault();
    event.stopPropagation();
    commands.execute("docmanager:save");
  }

  const plugin = {
    id: "ctxlab:stills",
    autoStart: true,
    activate({ commands, docRegistry, serviceManager }) {
      const style = document.head.appendChild(document.createElement("style"));
      style.textContent = LAYOUTS;
      document.addEventListener("keydown", (event) => saveFromThePanel(commands, event), true);
      docRegistry.addWidgetExtension("Notebook", {
        createNew(_panel, context) {
          saveNewestStills(context.model);
          showStills(context, serviceManager.sessions);
        },
      });
    },
  };

  // JupyterLab loads a prebuilt extension through these two functions. A bundler would write
  // them, but this one imports nothing, so it needs none.
  (window._JUPYTERLAB ??= {}).ctxlab = {
    init() {},
    get: async () => () => ({ __esModule: true, default: plugin }),
  };
})();
