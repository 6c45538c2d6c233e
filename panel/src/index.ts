/** Puts the Assignments panel beside the notebook. All that it decides is decided in Python. */

import type { JupyterFrontEnd, JupyterFrontEndPlugin } from "@jupyterlab/application";
import { IDocumentManager } from "@jupyterlab/docmanager";

import { Documents } from "./documents";
import { Panel } from "./panel";

async function show(app: JupyterFrontEnd, panel: Panel): Promise<void> {
  const [view] = await Promise.all([panel.refresh(), app.restored]);
  // A server that is slow to answer at first still gets its panel.
  if (view?.has_exchange ?? true) {
    panel.title.label = "Assignments";
    panel.title.caption = "Fetch, check and submit your assignments";
    app.shell.add(panel, "right", { rank: 0 });
    app.shell.activateById(panel.id);
  } else {
    panel.dispose();
  }
}

const plugin: JupyterFrontEndPlugin<void> = {
  id: "grader-panel:assignments",
  description: "Fetch, check and submit assignments.",
  autoStart: true,
  requires: [IDocumentManager],
  activate: (app: JupyterFrontEnd, manager: IDocumentManager) => {
    void show(app, new Panel(new Documents(app.shell, manager)));
  },
};

export default plugin;
