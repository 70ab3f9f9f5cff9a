// @ts-check
// Shows the value of the step that is pointed at. It takes the words from the table of values.

import { element } from "./refresh.js";

/** The time of the chosen step. Its place changes as the range follows the newest step. @type {number | undefined} */
let chosen;

/** @param {"x" | "time"} key @param {number} value @param {number} [later] how many steps after that one
 * @returns {HTMLTableRowElement | undefined} the row of the table whose place across the plot, or time, is nearest */
function nearest(key, value, later = 0) {
  const rows = [...element("steps").querySelectorAll("tbody tr")].filter((row) => row instanceof HTMLTableRowElement); // newest first
  const distances = rows.map((row) => Math.abs(Number(row.dataset[key]) - value));
  return rows[Math.min(Math.max(distances.indexOf(Math.min(...distances)) - later, 0), rows.length - 1)];
}

/** @param {HTMLTableRowElement | undefined} row @returns {void} */
function choose(row) {
  const cursor = document.getElementById("cursor");
  if (!row || !cursor) return;
  chosen = Number(row.dataset.time);
  cursor.setAttribute("x1", row.dataset.x + "%");
  cursor.setAttribute("x2", row.dataset.x + "%");
  cursor.removeAttribute("visibility");
  const [time, value, kind, interval, note] = [...row.cells].map((cell) => cell.textContent);
  const text = [`${time}: ${value}`, kind, interval && `interval ${interval}`, note].filter(Boolean).join(", ");
  if (element("pointed").textContent !== text) element("pointed").textContent = text;
}

/** @param {Event} event @returns {Element | null} */
function plotOf(event) {
  return event.target instanceof Element ? event.target.closest("#plot") : null;
}

/** @param {PointerEvent} event @returns {void} */
function point(event) {
  const plot = plotOf(event);
  if (plot) choose(nearest("x", (100 * (event.clientX - plot.getBoundingClientRect().left)) / plot.clientWidth));
}

/** How many steps each key moves. @type {Record<string, number>} */
const moves = { ArrowLeft: -1, ArrowRight: 1, PageUp: -24, PageDown: 24, Home: -Infinity, End: Infinity };

document.addEventListener("pointermove", point);
document.addEventListener("pointerdown", point);
document.addEventListener("keydown", (event) => {
  if (plotOf(event) && event.key in moves) {
    event.preventDefault();
    const later = moves[event.key];
    choose(chosen === undefined ? nearest("x", 100, later) : nearest("time", chosen, later));
  }
});
document.addEventListener("refreshed", () => chosen === undefined || choose(nearest("time", chosen)));
