for (const heading of document.querySelectorAll("table.sortable th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  button.addEventListener("click", () => {
    const direction = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = direction > 0 ? "ascending" : "descending";
    const body = heading.closest("table").tBodies[0];
    const words = new Intl.Collator(undefined, { numeric: true });
    const cells = [...body.rows].map((row) => row.cells[heading.cellIndex]);
    cells.sort((a, b) => direction * ("value" in a.dataset
      ? a.dataset.value - b.dataset.value
      : words.compare(a.textContent, b.textContent)));
    body.replaceChildren(...cells.map((cell) => cell.parentNode));
  });
}

// Names are inside folded parts, which not every browser prints or opens for a link.
addEventListener("beforeprint", () => {
  const folded = [...document.querySelectorAll("details:not([open])")];
  for (const part of folded) part.open = true;
  addEventListener("afterprint", () => folded.forEach((part) => (part.open = false)), { once: true });
});
addEventListener("hashchange", () => {
  const target = document.getElementById(location.hash.slice(1));
  const group = target?.closest("details");
  if (group) Object.assign(group, { open: true }).scrollIntoView();
});
