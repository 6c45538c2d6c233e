// Comments: on the answer, on a line of code, and those used before. Needs rubric.js.
"use strict";

const COMMENT_KEYS = "qwert";
/** In the order in which this page first saw them, so that a comment keeps its key. */
let usedComments = [];
let offered = [];

const paragraphs = (text) => text.split(/\n\s*\n/).map((part) => part.trim()).filter(Boolean);

function takeComments(counted) {
  const texts = counted.map(([text]) => text);
  const draft = document.activeElement === $("comment") ? paragraphs(marking.comment) : [];
  const added = texts.filter((text) => !usedComments.includes(text) && !draft.includes(text));
  usedComments = [...usedComments.filter((text) => texts.includes(text)), ...added];
  $("said").replaceChildren(...usedComments.map((value) => element("option", { value })));
}

/** While a comment is being typed, its last paragraph is what the list is searched for. */
function searchedFor() {
  const last = paragraphs(marking.comment).at(-1) ?? "";
  return $("comment").dataset.typed && !usedComments.includes(last) ? last : "";
}

function toggleComment(text) {
  const own = paragraphs(marking.comment);
  if (searchedFor()) own.pop();
  delete $("comment").dataset.typed;
  const comment = (own.includes(text) ? own.filter((each) => each !== text) : [...own, text]).join("\n\n");
  $("comment").value = comment;
  change({ comment });
}

function renderComments() {
  if (document.activeElement !== $("comment")) $("comment").value = marking.comment;
  if (editor?.isConnected) return;
  const [own, words] = [paragraphs(marking.comment), searchedFor().toLowerCase().split(/\s+/)];
  offered = usedComments.filter((text) => words.every((word) => text.toLowerCase().includes(word)));
  const rows = offered.map((text, n) => {
    const toggle = toggleButton(COMMENT_KEYS[n]?.toUpperCase(), own.includes(text), () => toggleComment(text), element("span", {}, text));
    toggle.onmousedown = (event) => event.preventDefault(); // The search must last until the click.
    const row = element("li", {}, toggle);
    row.append(editButton(`Reword comment ${n + 1} for everybody`, () => editComment(row, text)));
    return row;
  });
  refill($("comments"), rows);
}

function editComment(row, old) {
  const form = openEditor(row, (fields) => {
    const text = fields.text.value.trim();
    const place = usedComments.indexOf(old);
    if (!usedComments.includes(text)) usedComments.splice(place + 1, 0, text);
    // Once two comments have become one, nothing tells who had which.
    const back = usedComments.indexOf(text) === place + 1 ? { old: text, new: old } : null;
    return changeForAll("reword", { old, new: text }, back);
  });
  form.elements.points.remove();
  form.elements.drop.remove();
  form.querySelector(".muted").textContent = "For all who have it";
  Object.assign(form.elements.text, { value: old, ariaLabel: "The comment", placeholder: "" }).focus();
}

$("comment").addEventListener("input", ({ target }) => {
  target.dataset.typed = "yes";
  change({ comment: target.value }, { typing: "comment" });
});
$("comment").addEventListener("keydown", (event) => {
  if (event.key === "Tab" && !event.shiftKey && searchedFor() && offered.length) {
    event.preventDefault();
    toggleComment(offered[0]);
  }
});
$("comment").addEventListener("blur", async ({ target }) => {
  if (!target.dataset.typed) return;
  delete target.dataset.typed;
  hurry();
  await saving;
  pulse();
});

const codeLines = () => [...document.querySelectorAll("#answer [data-lines] .code > span")];

function remarkOn(line) {
  const row = codeLines()[line - 1];
  if (row?.nextElementSibling?.matches(".remark")) return row.nextElementSibling;
  const input = element("input", { className: "remark", ariaLabel: `Comment on line ${line}`, maxLength: 2000 });
  input.setAttribute("list", "said");
  input.dataset.line = line;
  input.onblur = async () => {
    const [text, others] = [input.value.trim(), marking.lines.filter((each) => each.line !== line)];
    input.hidden = !text;
    change({ lines: text ? [...others, { line, text }] : others });
    if (await saving) pulse();
  };
  row?.after(input);
  return input;
}

function renderLines() {
  for (const input of document.querySelectorAll(".remark")) input.hidden = input !== document.activeElement;
  for (const { line, text } of marking.lines) {
    const input = remarkOn(line);
    if (input !== document.activeElement) Object.assign(input, { value: text, hidden: false });
  }
}

/** Lines take a click, or the arrow keys and Enter. */
function prepareLines() {
  const lines = codeLines();
  lines.forEach((row, n) => {
    row.tabIndex = -1;
    row.onclick = () => {
      if (current.obstacle || !getSelection().isCollapsed) return;
      const text = marking.lines.find((each) => each.line === n + 1)?.text ?? "";
      Object.assign(remarkOn(n + 1), { value: text, hidden: false }).focus();
    };
    row.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
      if (step === undefined) return;
      step ? lines[n + step]?.focus() : row.click();
      event.preventDefault();
      event.stopPropagation();
    };
  });
}

function chooseLine() {
  codeLines()[0]?.focus();
  if (codeLines().length) notify("Choose a line with ↑ and ↓, then press Enter.");
}
