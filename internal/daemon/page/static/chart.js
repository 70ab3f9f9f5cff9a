// @ts-check
// Shows the value of the step that is pointed at. It takes the words from the table of values.

import { element } from "./refresh.js";

/** How far across the plot the chosen step is, in percent. @type {number | undefined} */
let chosen;

/** @returns {HTMLTableRowElement[]} newest first */
function rows() {
  return [...element("steps").querySelectorAll("tbody tr")].filter((row) => row instanceof HTMLTableRowElement);
}

/** @param {HTMLTableRowElement[]} all @param {number} x @returns {number} the index of the row nearest to a place */
function nearest(all, x) {
  const distances = all.map((row) => Math.abs(Number(row.dataset.x) - x));
  return distances.indexOf(Math.min(...distances));
}

/** @param {number} x @param {number} [later] how many steps after the one at x @returns {void} */
function choose(x, later = 0) {
  const all = rows();
  const row = all[Math.min(Math.max(nearest(all, x) - later, 0), all.length - 1)];
  const cursor = document.getElementById("cursor");
  if (!row || !cursor) return;
  chosen = Number(row.dataset.x);
  cursor.setAttribute("x1", chosen + "%");
  cursor.setAttribute("x2", chosen + "%");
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
  if (plot) choose((100 * (event.clientX - plot.getBoundingClientRect().left)) / plot.clientWidth);
}

/** How many steps each key moves. @type {Record<string, number>} */
const moves = { ArrowLeft: -1, ArrowRight: 1, PageUp: -24, PageDown: 24, Home: -Infinity, End: Infinity };

document.addEventListener("pointermove", point);
document.addEventListener("pointerdown", point);
document.addEventListener("keydown", (event) => {
  if (plotOf(event) && event.key in moves) {
    event.preventDefault();
    choose(chosen ?? 100, moves[event.key]);
  }
});
document.addEventListener("refreshed", () => chosen === undefined || choose(chosen));
