/** What only the browser can do: save, reload and open the student's documents. */

import type { JupyterFrontEnd } from "@jupyterlab/application";
import type { IDocumentManager } from "@jupyterlab/docmanager";
import type { DocumentRegistry } from "@jupyterlab/docregistry";
import { NotebookPanel } from "@jupyterlab/notebook";

export class Documents {
  constructor(
    private shell: JupyterFrontEnd.IShell,
    private manager: IDocumentManager,
  ) {}

  async saveAll(): Promise<void> {
    for (const context of this.contexts()) {
      if (context.model.dirty && context.contentsModel?.writable) {
        await context.save().catch(() => {
          throw new Error(`${context.path} could not be saved, so nothing was done.`);
        });
      }
    }
  }

  async reload(folder: string): Promise<void> {
    const inside = this.contexts().filter((context) => context.path.startsWith(`${folder}/`));
    await Promise.all(inside.map((context) => context.revert()));
  }

  async open(path: string, cell: number | null): Promise<void> {
    const widget = this.manager.openOrReveal(path);
    if (widget instanceof NotebookPanel && cell !== null) {
      await widget.revealed;
      widget.content.activeCellIndex = cell;
      await widget.content.scrollToItem(cell, "center");
    }
  }

  private contexts(): DocumentRegistry.Context[] {
    const all = [...this.shell.widgets("main")].map((one) => this.manager.contextForWidget(one));
    return [...new Set(all)].filter((context) => context !== undefined);
  }
}
