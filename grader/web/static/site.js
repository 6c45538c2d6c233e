// What every page has: forms that keep their input when they fail, uploads, jobs and tables.
"use strict";

let { token } = document.body.dataset;
const { root } = document.body.dataset;

/** A new login in another tab brings a new token. */
function renewToken() {
  token = document.cookie.match(/(?:^|; )_xsrf="?([^;"]*)/)?.[1] ?? token;
}

/** A request that failed. `html` is the server's own wording, and is safe to show. */
class Failure extends Error {
  constructor(status, html, data = {}) {
    super(html);
    Object.assign(this, { status, html, data });
  }

  /** Whether the same request may well get through later. */
  get isPassing() {
    return [0, 403, 425, 502, 503, 504].includes(this.status);
  }
}

async function call(url, options = {}) {
  let response, data;
  try {
    const headers = { "X-XSRFToken": token, Accept: "application/json" };
    const signal = options.method === "PUT" ? null : AbortSignal.timeout(70000);
    response = await fetch(url, { ...options, headers, signal, redirect: "error" });
    data = response.headers.get("Content-Type")?.includes("json") ? await response.json() : null;
  } catch {
    throw new Failure(0, "The server cannot be reached.");
  }
  if (response.ok && data) return data;
  const isOurs = response.headers.get("Content-Type")?.startsWith("text/plain");
  const plain = isOurs ? await response.text() : `The server is not answering (${response.status}).`;
  const html = data?.error ?? Object.assign(document.createElement("p"), { innerText: plain }).innerHTML;
  throw new Failure(response.ok ? 503 : response.status, html, data ?? {});
}

/** Send a form's fields. If published grades would change, ask first; null means "no". */
async function post(url, fields) {
  const body = new URLSearchParams(fields);
  try {
    return await call(url, { method: "POST", body });
  } catch (failure) {
    if (!failure.data?.confirm) throw failure;
    const dialog = document.getElementById("confirm");
    dialog.innerHTML = failure.data.confirm;
    dialog.returnValue = "";
    dialog.showModal();
    await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
    if (dialog.returnValue !== "yes") return null;
    body.set("confirmed", "yes");
    return call(url, { method: "POST", body });
  }
}

let noticeTimer;
function notify(text) {
  const notice = document.getElementById("notice");
  notice.textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.textContent = ""), 5000);
}

async function fieldsOf(form, submitter) {
  const fields = [];
  for (let [key, value] of new FormData(form, submitter)) {
    if (value instanceof File) {
      if (value.name) notify(`Uploading ${value.name}…`);
      const address = `${root}uploads?${new URLSearchParams({ name: value.name })}`;
      value = value.name ? (await call(address, { method: "PUT", body: value })).ticket : "";
    }
    fields.push([key, value]);
  }
  return fields;
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const error = form.querySelector("[data-error]");
  if (!error) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  error.hidden = true;
  try {
    const answer = await post(form.getAttribute("action"), await fieldsOf(form, event.submitter));
    const done = new CustomEvent("done", { detail: answer, bubbles: true, cancelable: true });
    if (answer && form.dispatchEvent(done)) {
      sessionStorage.setItem("notice", answer.notice);
      answer.location ? location.assign(answer.location) : location.reload();
    }
  } catch (failure) {
    error.innerHTML = failure.html ?? "The form could not be sent.";
    error.hidden = false;
  } finally {
    form.ariaBusy = null;
  }
});

async function follow(card) {
  const [bar, doing] = [card.querySelector("progress"), card.querySelector("#doing")];
  try {
    const job = await call(card.dataset.job);
    if (job.state !== "running") return job.location ? location.replace(job.location) : location.reload();
    doing.textContent = job.total ? `${job.doing}: ${job.done} of ${job.total}` : job.doing;
    job.total ? Object.assign(bar, { max: job.total, value: job.done }) : bar.removeAttribute("value");
  } catch (failure) {
    doing.innerHTML = `${failure.html} Trying again…`;
  }
  setTimeout(follow, 400, card);
}

function filter(input) {
  const wanted = input.value.trim().toLowerCase();
  const rows = [...document.getElementById(input.dataset.filter).tBodies[0].rows];
  // "graded" must not find "not graded".
  const hasStatus = (row) => row.querySelector(".tag")?.textContent === wanted;
  const fits = rows.some(hasStatus) ? hasStatus : (row) => row.textContent.toLowerCase().includes(wanted);
  for (const row of rows) row.hidden = !fits(row);
}

function sortBy(heading) {
  const table = heading.closest("table");
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = (row) => row.cells[heading.cellIndex].textContent;
  const number = (row) => parseFloat(text(row) || "-1");
  const order = heading.matches(".number")
    ? (a, b) => number(a) - number(b)
    : (a, b) => text(a).localeCompare(text(b), "en", { numeric: true });
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => sign * order(a, b)));
}

document.querySelectorAll("[data-job]").forEach(follow);
for (const input of document.querySelectorAll("[data-filter]")) {
  input.addEventListener("input", () => filter(input));
  if (input.value) filter(input);
}
for (const heading of document.querySelectorAll("[data-sortable] thead th")) {
  const button = Object.assign(document.createElement("button"), { textContent: heading.textContent });
  button.addEventListener("click", () => sortBy(heading));
  heading.replaceChildren(button);
}
if (sessionStorage.getItem("notice")) notify(sessionStorage.getItem("notice"));
sessionStorage.removeItem("notice");
// The Back button must not bring back figures that have changed since.
addEventListener("pageshow", (event) => event.persisted && location.reload());
