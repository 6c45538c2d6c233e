// The rubric: giving items, and changing them for everybody. Needs saving.js.
"use strict";

let uses = {};
let editor = null;

const liveItems = () => current.rubric.items.filter((item) => !item.is_removed);
const startingScore = () => (question.manual ? points * current.rubric.from_full : (current.automatic ?? 0));
const fromItems = (ids) => liveItems().reduce((sum, item) => sum + item.points * ids.includes(item.id), startingScore());
const scoreOf = ({ items, adjustment }) => Math.min(points, Math.max(0, fromItems(items) + adjustment));
const hasNoItem = () => marking.is_marked && !marking.adjustment && !liveItems().some((item) => marking.items.includes(item.id));

function toggleItem(item) {
  const has = marking.items.includes(item.id);
  const items = has ? marking.items.filter((id) => id !== item.id) : [...marking.items, item.id];
  change({ items, is_marked: items.length > 0 || marking.adjustment !== 0 });
}

function toggleNone() {
  change({ items: [], adjustment: 0, is_marked: !hasNoItem() });
}

function toggleButton(key, isOn, onclick, ...content) {
  const button = element("button", { className: "toggle", ariaPressed: String(isOn), onclick }, ...content);
  if (key) button.prepend(element("kbd", {}, key));
  return button;
}

function editButton(label, onclick) {
  return element("button", { className: "quiet", ariaLabel: label, title: label, onclick }, "✎");
}

/** Replace a list's rows, and keep the keyboard's place in it. */
function refill(list, rows) {
  const place = [...list.querySelectorAll("button")].indexOf(document.activeElement);
  list.replaceChildren(...rows);
  list.querySelectorAll("button")[place]?.focus();
}

function renderRubric() {
  if ($("from-full")) $("from-full").checked = current.rubric.from_full;
  if (editor?.isConnected) return;
  const rows = liveItems().map((item, n) => {
    const key = n < 9 ? String(n + 1) : n < 18 ? `⇧${n - 8}` : "";
    const amount = element("b", { className: item.points < 0 ? "bad" : "good" }, signed(item.points));
    const words = element("span", { innerHTML: item.html });
    const row = element("li", {}, toggleButton(key, marking.items.includes(item.id), () => toggleItem(item), amount, words));
    row.append(editButton(`Change item ${n + 1}`, () => editItem(row, item)));
    return row;
  });
  const none = `${rows.length ? "None of these" : "No item"}: ${shortNumber(startingScore())} of ${shortNumber(points)}`;
  rows.push(element("li", {}, toggleButton("0", hasNoItem(), toggleNone, element("span", { className: "muted" }, none))));
  refill($("items"), rows);
}

/** Put the form in the place of a row. `save` resolves to whether the form can close. */
function openEditor(row, save) {
  editor?.remove();
  const form = (editor = $("item-form").content.firstElementChild.cloneNode(true));
  const close = () => {
    form.remove();
    render();
  };
  form.elements.cancel.onclick = close;
  form.onkeydown = (event) => {
    if (event.key === "Escape") close();
    if (event.key === "Enter" && event.target.name === "text" && !event.isComposing) {
      event.preventDefault();
      form.requestSubmit();
    }
    event.stopPropagation();
  };
  form.finish = async (...details) => {
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    (await save(form.elements, ...details)) ? close() : (form.ariaBusy = null);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    form.finish();
  };
  row.replaceChildren(form);
  return form;
}

function editItem(row, item) {
  const seen = item && { id: item.id, points: item.points, text: item.text, is_removed: false };
  const id = item?.id ?? Math.random().toString(36).slice(2);
  const form = openEditor(row, (fields, is_removed = false) => {
    const amount = parseNumber(fields.points.value);
    if (Number.isNaN(amount)) return alarm("Write the points like 2, 0.5 or -1.");
    const next = is_removed ? { ...seen, is_removed } : { id, points: amount, text: fields.text.value.trim(), is_removed };
    const put = (from, to) => ({ seen: JSON.stringify(from), item: JSON.stringify(to) });
    return changeForAll("rubric", put(seen, next), put(next, seen ?? { ...next, is_removed: true }));
  });
  form.elements.points.value = item?.points ?? "";
  form.elements.text.value = item?.text ?? "";
  form.elements.drop.hidden = !item;
  form.elements.drop.onclick = () => form.finish(true);
  form.querySelector(".muted").textContent = uses[id] ? `${uses[id]} with it` : "";
  form.elements.points.focus();
}

function addItem() {
  const row = element("li");
  $("items").lastElementChild.before(row);
  editItem(row, null);
}

/** A change to the whole question. `back` are the fields that undo it. */
async function changeForAll(what, fields, back) {
  if (!(await allSaved())) return false;
  isMoving = true;
  try {
    const answer = await post(`${question.url}/${what}`, fields);
    if (!answer) return false;
    if (back) undos.push({ what, fields: back });
    await Promise.all([load({ id: current.id }), pulse()]);
    if (answer.moved) notify(`${answer.moved} ${answer.moved === 1 ? "score" : "scores"} changed.`);
    return true;
  } catch (failure) {
    alarm(`NOT SAVED. ${failure.html}`);
    return false;
  } finally {
    isMoving = false;
  }
}

$("from-full")?.addEventListener("change", async ({ target }) => {
  const [now, before] = target.checked ? ["yes", ""] : ["", "yes"];
  await changeForAll("rubric", { from_full: now }, { from_full: before });
  render();
});

function numberField(id, apply) {
  $(id).addEventListener("focus", ({ target }) => target.select());
  $(id).addEventListener("change", ({ target }) => {
    const number = target.value.trim() ? parseNumber(target.value) : null;
    const isPossible = id === "score" ? number >= 0 && number <= points : Math.abs(number) <= points;
    const range = `from ${id === "score" ? 0 : -points} to ${points}`;
    alarm(isPossible ? "" : `NOT SAVED. The ${id} must be a number ${range}, such as 1.5.`);
    target.ariaInvalid = isPossible ? null : "true";
    if (isPossible) apply(number);
  });
}
numberField("score", (score) => {
  if (score === null) return change({ is_marked: false, items: [], adjustment: 0 });
  change({ is_marked: true, adjustment: Math.round((score - fromItems(marking.items)) * 1e6) / 1e6 });
});
numberField("adjustment", (number) => {
  change({ adjustment: number ?? 0, is_marked: number !== null || marking.items.length > 0 });
});
