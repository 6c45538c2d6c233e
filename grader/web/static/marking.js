// The marking screen: moving from answer to answer, showing each, and the keys. Needs comments.js.
"use strict";

const SECONDS_BETWEEN_PULSES = 15;

const ask = (what, query) => call(`${question.url}/${what}?${new URLSearchParams({ tab, ...query })}`);

/** Resolves to whether the server had an answer to show. */
async function load(query) {
  const opened = await ask("answer", { ...query, names: $("names").checked ? "yes" : "" });
  if (!opened.id) {
    showProgress(opened.progress);
    return false;
  }
  if (opened.id !== current?.id) editor?.remove();
  [current, marking] = [opened, opened.marking];
  history.replaceState(null, "", `#${current.id}`);
  $("answer").innerHTML = current.html;
  $("answer").dataset.id = current.id;
  $("finished").hidden = true;
  for (const id of ["score", "adjustment"]) $(id).ariaInvalid = null;
  alarm(current.obstacle);
  showSaved(current.author ? `Marked by ${current.author}`.replace("by by", "by") : "");
  prepareLines();
  render();
  fitFigures();
  awaitOutputs(current);
  return true;
}

let outputsJob = null;

/** Grading skips what no score depends on. A job makes it, starting with the open answer. */
async function awaitOutputs(opened) {
  const note = document.querySelector(".evidence > [data-lacking]");
  if (!note) return;
  try {
    const job = await (outputsJob ??= post(`${question.url}/outputs`, { id: opened.id }));
    while (opened === current) {
      const { state } = await call(`${job.location}/state`);
      const { html } = await ask("answer", { id: opened.id });
      const made = element("div", { innerHTML: html }).querySelector(":scope > .evidence");
      if (opened !== current) return;
      if (!made?.querySelector(":scope > [data-lacking]")) {
        note.parentElement.replaceWith(made ?? "");
        return fitFigures();
      }
      if (state !== "running") {
        return note.replaceChildren("The student saved no outputs, and ", element("a", { href: job.location }, "none were made"), ".");
      }
      await new Promise((later) => setTimeout(later, 1500));
    }
  } catch (failure) {
    outputsJob = null;
    note.innerHTML = failure.html;
  }
}

/** Shrink the figures until the outputs need no scrolling, as far as they stay legible. */
async function fitFigures() {
  const pane = document.querySelector(".evidence");
  if (!pane) return;
  await Promise.allSettled([...pane.querySelectorAll("img")].map((image) => image.decode()));
  for (let height = 360; height >= 120; height -= 15) {
    pane.style.setProperty("--figure-height", `${height}px`);
    if (pane.scrollHeight <= pane.clientHeight) return;
  }
}

/** Likewise the text of a long question and its model answer. */
function fitReference() {
  const pane = document.querySelector(".reference");
  for (let size = 14; size >= 11.5; size -= 0.5) {
    pane.style.fontSize = `${size}px`;
    if (pane.scrollHeight <= pane.clientHeight) return;
  }
}

/** Keys do nothing on the way, since they would mark an answer that nobody has seen. */
async function move(query) {
  if (isMoving) return false;
  isMoving = true;
  try {
    if (!(await allSaved())) return false;
    // A number that was refused stops the marker once, and then gives way to the saved one.
    if (document.querySelector("#sheet [aria-invalid]")) {
      render();
      return false;
    }
    $("answer").ariaBusy = "true";
    $("sheet").inert = true;
    const isThere = await load({ id: current?.id ?? "", ...query });
    if (!isThere) showEnd();
    return isThere;
  } catch (failure) {
    alarm(failure.html);
    return false;
  } finally {
    isMoving = false;
    $("answer").ariaBusy = null;
    $("sheet").inert = false;
  }
}

let progress = null;
function showProgress(now) {
  const { place, count, left, markers } = (progress = now);
  Object.assign($("done"), { max: count || 1, value: count - left, hidden: !question.manual });
  const others = markers.length ? ` · also marking: ${markers.join(", ")}` : "";
  $("left").textContent = (question.manual ? `${count - left} of ${count} marked` : "") + others;
  if (place) $("place").textContent = `Answer ${place} of ${count}`;
}

function showEnd() {
  if (!current) {
    $("answer").firstElementChild.textContent = "No graded work has an answer to this question yet.";
    return;
  }
  const isOwnOpen = !marking.is_marked && (current.automatic === null || current.earlier);
  const elsewhere = progress.left - Boolean(isOwnOpen);
  const [own, others] = ["This is the last unmarked answer.", "The other unmarked answers are open in somebody else's window."];
  $("finished").firstElementChild.textContent = elsewhere > 0 ? others : isOwnOpen ? own : "Every answer to this question is marked.";
  $("finished").hidden = false;
  fitFigures();
}

function render() {
  if (!current) return;
  $("about").hidden = false;
  $("sheet").disabled = Boolean(current.obstacle);
  $("who").hidden = !current.who;
  if (current.who) Object.assign($("who"), { textContent: current.who.label, href: current.who.page });
  showProgress(current.progress);
  const twins = current.progress.twins.map(([score, count]) => `${shortNumber(score)}${count > 1 ? ` (×${count})` : ""}`);
  const tags = [
    ["warn", current.is_published && "grade is published"],
    ["warn", current.also_open && `${current.also_open} has it open too`],
    ["info", question.manual && twins.length && `alike got ${twins.join(", ")}`],
    ["good", current.extra && `${signed(current.extra)} extra credit`],
  ];
  $("tags").replaceChildren(...tags.filter(([, text]) => text).map(([tone, text]) => element("span", { className: `tag ${tone}` }, text)));
  const fields = { score: marking.is_marked ? shortNumber(scoreOf(marking)) : "", adjustment: marking.adjustment ? signed(marking.adjustment) : "" };
  for (const [id, value] of Object.entries(fields)) {
    if (document.activeElement !== $(id)) Object.assign($(id), { value, ariaInvalid: null });
  }
  $("score").placeholder = current.automatic === null ? "–" : shortNumber(current.automatic);
  $("earlier").hidden = !current.earlier || marking.is_marked;
  $("earlier").firstElementChild.textContent = `The answer or its points changed. It had ${shortNumber(current.earlier_score)}.`;
  renderRubric();
  renderComments();
  renderLines();
}

async function pulse() {
  if (!current) return;
  const asked = current;
  const news = await ask("pulse", { id: asked.id }).catch(() => null);
  if (!news) return;
  uses = news.uses;
  takeComments(news.comments);
  if (asked === current && !saving) Object.assign(current, { rubric: news.rubric, progress: news.progress });
  render();
}

async function undo() {
  if (!(await allSaved())) return;
  const step = undos.pop();
  if (!step) return notify("There is nothing to undo.");
  if (step.what) return (await changeForAll(step.what, step.fields)) && notify("Undone for everybody.");
  if (step.id !== current.id && !(await move({ id: step.id }))) return undos.push(step);
  const trimmed = (one) => ({ ...one, comment: one.comment.trim() });
  if (!current.version.startsWith(step.answer) || !isSame(trimmed(marking), trimmed(step.after))) {
    return alarm("This answer or its mark has changed since, so nothing was undone.");
  }
  change(step.before, { undoable: false });
}

async function showNotebook() {
  if (!current) return;
  try {
    $("notebook").lastElementChild.innerHTML = (await ask("notebook", { id: current.id })).html;
    $("notebook").showModal();
    await Promise.allSettled([...$("notebook").querySelectorAll("img")].map((image) => image.decode()));
    $("notebook").querySelector("[data-here]")?.scrollIntoView({ block: "end" });
  } catch (failure) {
    alarm(failure.html);
  }
}

const actions = {
  onward: () => move({ go: question.manual ? "unmarked" : "next" }),
  next: () => move({ go: "next" }),
  previous: () => move({ go: "previous" }),
  keep: () => current.earlier && change({ is_marked: true, items: current.earlier.items, adjustment: current.earlier.adjustment }),
  notebook: showNotebook,
  help: () => $("help").showModal(),
  addItem,
  undo,
};
const KEYS = {
  enter: actions.onward, n: actions.onward, arrowright: actions.next, arrowleft: actions.previous,
  g: actions.keep, b: showNotebook, "?": actions.help, i: addItem, u: undo, l: chooseLine,
  c: () => $("comment").focus(), s: () => $("score").focus(), a: () => $("adjustment").focus(),
};

function actionFor(event) {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return key === "z" && !event.altKey && !event.shiftKey && undo;
  if (key === "enter" && event.target.closest("a, button, summary")) return null;
  if (Object.hasOwn(KEYS, key)) return KEYS[key];
  if (key.length === 1 && COMMENT_KEYS.includes(key)) {
    const text = offered[COMMENT_KEYS.indexOf(key)];
    return text && (() => toggleComment(text));
  }
  // On some layouts the digits need Shift, so the key's place counts as well as its sign.
  const isDigit = /^\d$/.test(key);
  const digit = Number(isDigit ? key : event.code.match(/^Digit(\d)$/)?.[1]);
  const item = liveItems()[digit - 1 + (event.shiftKey && !isDigit ? 9 : 0)];
  return digit === 0 ? toggleNone : item && (() => toggleItem(item));
}

document.addEventListener("keydown", (event) => {
  if (!event.key || event.isComposing) return;
  if (document.querySelector("dialog[open]")) {
    if (event.key === "b" && !event.repeat) $("notebook").close();
    return;
  }
  if (event.key === "Escape") {
    document.querySelector(".menu").open = false;
    return event.target.blur();
  }
  if (event.target.matches("textarea, input:not([type=checkbox])")) {
    if (event.key !== "Enter") return;
    if (event.ctrlKey || event.metaKey) actions.onward();
    else if (event.target.matches("input")) event.target.blur();
    return;
  }
  const action = current && actionFor(event);
  if (!action) return;
  event.preventDefault();
  if (!isMoving && (!event.repeat || event.key.startsWith("Arrow"))) action();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("main button, main [type=checkbox]");
  // After a click, Enter must go on to the next answer, and not press the button again.
  if (button && event.detail && document.activeElement.matches("button, [type=checkbox]")) document.activeElement.blur();
  if (button?.dataset.do && !button.closest(".work")) actions[button.dataset.do]();
  if (event.target.matches(".outputs img")) showNotebook();
});
$("names").addEventListener("change", () => current && move({}));
addEventListener("resize", fitFigures);
addEventListener("resize", fitReference);
fitReference();
addEventListener("hashchange", () => move({ id: location.hash.slice(1) }));

const first = location.hash.slice(1);
move({ anew: "yes", id: first, go: first ? "" : "unmarked" }).then(() => {
  if (current && question.manual && !progress.left && !first) showEnd();
  pulse();
  setInterval(pulse, 1000 * SECONDS_BETWEEN_PULSES);
});
