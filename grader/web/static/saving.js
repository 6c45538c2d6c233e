// The open answer, and getting each change to it into the record. Needs site.js.
"use strict";

const $ = (id) => document.getElementById(id);
const question = $("screen").dataset;
const points = Number(question.points);
const shortNumber = (number) => String(Math.round(number * 100) / 100);
const signed = (number) => (number < 0 ? "−" : "+") + shortNumber(Math.abs(number));
const element = (tag, properties = {}, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

// It outlives a reload, so that a marker does not find their own answer taken.
const tab = sessionStorage.getItem("tab") ?? Math.random().toString(36).slice(2);
sessionStorage.removeItem("tab"); // A duplicated tab must not inherit it.
addEventListener("pagehide", () => sessionStorage.setItem("tab", tab));

/** What the server last said of the open answer. `marking` runs ahead of it while saves are due. */
let current = null;
let marking = null;
let isDirty = false;
let isMoving = false;
let saving = null;
let isTyping = false;
let endWait = () => {};
const undos = [];

/** Typing is saved after a wait, or every few letters would become a line in the log. */
function hurry() {
  isTyping = false;
  endWait();
}

/** With a decimal point or a decimal comma. NaN for anything else. */
function parseNumber(text) {
  const plain = text.trim().replace("−", "-").replace(",", ".");
  return /^[+-]?(\d+\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : NaN;
}

function alarm(html) {
  $("alarm").innerHTML = html;
  $("alarm").hidden = !html;
}

function showSaved(text, tone = "") {
  Object.assign($("saved"), { textContent: text, className: `tag ${tone}` });
}

/** The one way to change the open answer's marking. */
function change(changes, { undoable = true, typing = "" } = {}) {
  if (!current || current.obstacle) return;
  const [before, after] = [marking, { ...marking, ...changes }];
  if (isSame(before, after)) return;
  const last = undos.at(-1);
  if (typing && last?.typing === typing && last.id === current.id) last.after = after;
  else if (undoable) undos.push({ id: current.id, answer: current.version.split(".")[0], before, after, typing });
  marking = after;
  isDirty = true;
  render();
  isTyping = Boolean(typing);
  saving ??= saveAll().finally(() => (saving = null));
  if (!typing) hurry();
}

function isSame(one, other) {
  const plain = ({ is_marked, items, adjustment, comment, lines }) =>
    JSON.stringify([is_marked, [...items].sort(), adjustment, comment, lines.map((each) => [each.line, each.text]).sort()]);
  return plain(one) === plain(other);
}

/** Resolves to whether everything was saved. */
async function saveAll() {
  showSaved("Saving…");
  while (isDirty) {
    if (isTyping) await new Promise((later) => setTimeout((endWait = later), 3000));
    isDirty = false;
    const fields = { id: current.id, tab, version: current.version, marking: JSON.stringify(marking) };
    try {
      Object.assign(current, await insist(() => post(`${question.url}/save`, fields)));
    } catch (failure) {
      await refuse(failure);
      return false;
    }
  }
  // What is being typed keeps its spaces, which the record trims.
  marking = { ...current.marking, comment: marking.comment };
  alarm("");
  render();
  showSaved("Saved", "good");
  return true;
}

/** The same save is sent until it is answered, since an earlier try may have got through. */
async function insist(send) {
  for (let wait = 500; ; wait = Math.min(2 * wait, 4000)) {
    try {
      return await send();
    } catch (failure) {
      if (!failure.isPassing) throw failure;
      const login = failure.status === 403 ? ` <a href="${root}" target="_blank">Log in again in another tab.</a>` : "";
      alarm(`NOT SAVED. ${failure.html}${login} Trying again; keep this page open.`);
      showSaved("Not saved", "bad");
      await new Promise((later) => setTimeout(later, wait));
      if (failure.status === 403) renewToken();
    }
  }
}

/** Show what the record has, and keep the marker's words in sight. */
async function refuse(failure) {
  const typed = marking.comment !== current.marking.comment && marking.comment;
  isDirty = false;
  marking = current.marking;
  await load({ id: current.id }).catch(render);
  alarm(`NOT SAVED. ${failure.html}`);
  if (typed) $("alarm").append(element("div", {}, `Your comment was: ${typed}`));
  showSaved("Not saved", "bad");
}

async function allSaved() {
  document.activeElement.blur();
  hurry();
  return (await saving) ?? true;
}

addEventListener("beforeunload", (event) => saving && event.preventDefault());
