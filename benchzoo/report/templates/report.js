"use strict";

const collator = new Intl.Collator(undefined, { numeric: true });

// Rows without a value stay last in both directions.
function sortBy(heading) {
  const table = heading.closest("table");
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const isNumber = heading.classList.contains("number");
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return [isNumber ? cell.dataset.value : cell.textContent.trim(), row];
  });
  keyed.sort(([a], [b]) =>
    !a || !b ? !a - !b : direction * (isNumber ? a - b : collator.compare(a, b)));
  table.tBodies[0].append(...keyed.map(([, row]) => row));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
}

function filter(controls) {
  const rows = [...document.getElementById(controls.dataset.table).tBodies[0].rows];
  const text = controls.querySelector("[type=search]").value.trim().toLowerCase();
  const family = controls.querySelector("select")?.value;
  const onlyRetained = controls.querySelector("[type=checkbox]")?.checked;
  for (const row of rows) {
    const cells = [...row.querySelectorAll("td:not(.number)")];
    const names = cells.map((cell) => (cell.querySelector("summary") ?? cell).textContent);
    row.hidden = !names.some((name) => name.toLowerCase().includes(text))
      || Boolean(family && row.dataset.family !== family)
      || Boolean(onlyRetained && !row.classList.contains("retained"));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  controls.querySelector("output").value = `${shown} of ${rows.length} rows`;
}

function saveFigure(figure) {
  const svg = new XMLSerializer().serializeToString(figure.querySelector("svg"));
  const link = document.createElement("a");
  link.href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
  link.download = `${figure.dataset.name}.svg`;
  link.click();
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
for (const controls of document.querySelectorAll(".controls")) {
  controls.addEventListener("input", () => filter(controls));
  filter(controls);
}
for (const button of document.querySelectorAll("figure .action")) {
  button.addEventListener("click", () => saveFigure(button.closest("figure")));
}
