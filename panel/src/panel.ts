/** Shows the HTML that the server makes, and sends the server what is pressed in it. */

import { Dialog, showDialog, showErrorMessage } from "@jupyterlab/apputils";
import { Widget } from "@lumino/widgets";

import type { Documents } from "./documents";
import { act, type Fields, type Question, type View, view } from "./server";

const RETRY_SECONDS = 10;

class Form extends Widget {
  constructor(html: string) {
    super({ node: document.createElement("form") });
    this.addClass("grader-dialog");
    this.node.innerHTML = html;
    this.node.addEventListener("submit", (event) => {
      event.preventDefault();
    });
  }

  getValue(): Fields {
    return Object.fromEntries(new FormData(this.node as HTMLFormElement)) as Fields;
  }
}

export class Panel extends Widget {
  private html = "";
  private timer = 0;
  private asked = 0;
  private pressed = new Set<string>();

  constructor(private documents: Documents) {
    super();
    this.id = "grader-panel";
    this.node.addEventListener("click", (event) => {
      const button = (event.target as Element).closest<HTMLElement>("[data-action]");
      if (button) {
        void this.press(button.dataset);
      }
    });
  }

  async refresh(): Promise<View | undefined> {
    const turn = ++this.asked;
    const shown = await view().catch(() => undefined);
    if (turn === this.asked) {
      if (shown && shown.html !== this.html) {
        this.replace(shown.html);
      }
      window.clearTimeout(this.timer);
      this.refreshIn(shown?.refresh_seconds ?? RETRY_SECONDS);
    }
    return shown;
  }

  private refreshIn(seconds: number): void {
    this.timer = window.setTimeout(() => {
      if (this.isVisible && !document.hidden) {
        void this.refresh();
      } else if (!this.isDisposed) {
        this.refreshIn(1);
      }
    }, 1000 * seconds);
  }

  /** Keeps the focus, and the sections that the student has opened or closed. */
  private replace(html: string): void {
    const sections = [...this.node.querySelectorAll<HTMLDetailsElement>("details[id]")];
    const focused = this.node.querySelector(":focus")?.id;
    this.node.innerHTML = this.html = html;
    for (const { id, open } of sections) {
      document.getElementById(id)?.toggleAttribute("open", open);
    }
    if (focused) {
      document.getElementById(focused)?.focus();
    }
  }

  private async press(fields: Fields): Promise<void> {
    const key = JSON.stringify(fields);
    if (this.pressed.has(key) && !fields.restarts) {
      return;
    }
    this.pressed.add(key);
    try {
      await this.run(fields);
    } catch (error) {
      void showErrorMessage("That did not work", error as Error);
    } finally {
      this.pressed.delete(key);
    }
  }

  private async run(fields: Fields): Promise<void> {
    if (fields.saves) {
      await this.documents.saveAll();
    }
    const outcome = await act(fields, () => void this.refresh());
    void this.refresh();
    if (outcome.reload) {
      await this.documents.reload(outcome.reload);
    }
    for (const path of outcome.open) {
      await this.documents.open(path, outcome.cell);
    }
    if (outcome.question) {
      await this.ask(outcome.question);
    }
  }

  private async ask({ title, html, accept, cancel, is_risky, fields }: Question): Promise<void> {
    const buttons = [Dialog.cancelButton({ label: cancel })];
    if (accept) {
      buttons.push((is_risky ? Dialog.warnButton : Dialog.okButton)({ label: accept }));
    }
    const defaultButton = is_risky ? 0 : buttons.length - 1;
    const body = new Form(html);
    const answer = await showDialog<Fields>({ title, body, buttons, defaultButton });
    if (answer.button.accept) {
      await this.run({ ...fields, ...answer.value });
    }
  }
}
