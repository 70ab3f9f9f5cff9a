// @ts-check
// The map of a network's sensors. What it shows is kept in the address, after the #.

import { drawDots } from "./dots.js";
import { Field } from "./field.js";
import { Projection } from "./projection.js";
import { element } from "./refresh.js";

/** @typedef {import("./dots.js").Sensor} Sensor */
/** @typedef {import("./dots.js").Dot} Dot */
/** @typedef {import("./projection.js").Point} Point */

const canvas = /** @type {HTMLCanvasElement} */ (element("map"));
const showField = /** @type {HTMLInputElement} */ (element("show-field"));
const network = canvas.dataset.network ?? "";
const view = new Projection(canvas);
const field = new Field(canvas.dataset);

/** @type {{geographic: boolean, sensors: Sensor[]} & import("./field.js").Clock} */
let data = { geographic: false, step: "", zone: "", offset: 0, sensors: [] };
/** Those in view. @type {Dot[]} */
let dots = [];
/** The id of the sensor that was last pointed at. @type {string | undefined} */
let pointed;
let frame = 0;
let settling = 0;

/** @returns {void} */
function draw() {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  const pixel = view.pixels();
  dots = data.sensors.map((sensor) => ({ sensor, ...pixel(sensor) })).filter(({ x, y }) => x >= 0 && x <= width && y >= 0 && y <= height);
  if (showField.checked) field.draw(pen, view);
  drawDots(pen, dots);
  canvas.classList.toggle("zoomed", view.zoom > 1);
  canvas.dataset.inView = String(dots.length);
}

/** Draws the map again. When it has been still for a moment, it updates the address and the field. @returns {void} */
function update() {
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
  clearTimeout(settling);
  settling = setTimeout(async () => {
    writeAddress();
    element("field-key").hidden = !showField.checked;
    if (showField.checked && data.sensors.length) await field.load(view, data).then(draw);
  }, 200);
}

/** @returns {void} */
function writeAddress() {
  const parts = [];
  if (view.centre) parts.push("view=" + [view.centre.x, view.centre.y, view.zoom].map((v) => Number(v.toPrecision(9))).join());
  if (showField.checked) parts.push("field");
  history.replaceState(null, "", location.pathname + location.search + (parts.length ? "#" + parts.join("&") : ""));
}

/** @returns {void} */
function readAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const [x, y, zoom] = (parts.get("view") ?? "").split(",").map(Number);
  [view.centre, view.zoom] = [x, y, zoom].every(Number.isFinite) ? [{ x, y }, Math.max(zoom, 1)] : [undefined, 1];
  showField.checked = parts.has("field");
  update();
}

/** @returns {Promise<void>} */
async function load() {
  const query = location.search;
  const next = await fetch("page/map" + query).then((response) => response.json()).catch(() => undefined); // refresh.js says if the daemon is lost
  if (!next || query !== location.search) return;
  data = next;
  view.fit(data.sensors, data.geographic);
  describePointed();
  update();
}

/** @returns {void} */
function describePointed() {
  const sensor = data.sensors.find(({ id }) => id === pointed);
  if (sensor) element("pointed").textContent = [`${sensor.id}: ${sensor.state}`, sensor.value].filter(Boolean).join(", ");
}

/** @param {MouseEvent} event @returns {Point} */
function pixelOf(event) {
  return { x: event.offsetX, y: event.offsetY };
}

/** @param {Point} pixel @returns {Sensor | undefined} the nearest, if it is within a finger's reach */
function sensorAt(pixel) {
  let [found, reach] = [/** @type {Sensor | undefined} */ (undefined), 14];
  for (const { sensor, x, y } of dots) {
    const distance = Math.hypot(x - pixel.x, y - pixel.y);
    if (distance < reach) [found, reach] = [sensor, distance];
  }
  return found;
}

/** @param {number} factor @param {Point} [at] @returns {void} */
function zoom(factor, at) {
  view.zoomBy(factor, at);
  update();
}

/** Where the pointer last was in a drag, and how far it has gone. @type {{at: Point, travelled: number} | undefined} */
let drag;

canvas.addEventListener("pointerdown", (event) => {
  drag = { at: pixelOf(event), travelled: 0 };
  canvas.setPointerCapture(event.pointerId);
});
canvas.addEventListener("pointermove", (event) => {
  const at = pixelOf(event);
  if (drag && event.isPrimary) {
    const [x, y] = [drag.at.x - at.x, drag.at.y - at.y];
    drag = { at, travelled: drag.travelled + Math.hypot(x, y) };
    view.move(x, y);
    update();
    return;
  }
  const sensor = sensorAt(at);
  canvas.style.cursor = sensor ? "pointer" : "";
  pointed = sensor?.id ?? pointed;
  describePointed();
});
canvas.addEventListener("pointerup", (event) => {
  const sensor = drag && drag.travelled < 5 && event.button === 0 && sensorAt(pixelOf(event));
  drag = undefined;
  if (sensor) location.assign("?" + new URLSearchParams({ network, sensor: sensor.id }));
});
canvas.addEventListener("pointercancel", () => (drag = undefined));
canvas.addEventListener("wheel", (event) => {
  if (view.zoom === 1 && event.deltaY > 0) return; // the page scrolls on
  event.preventDefault();
  zoom(event.deltaY < 0 ? 1.25 : 0.8, pixelOf(event));
});

/** @type {Record<string, () => void>} */
const keys = {
  ArrowLeft: () => view.move(-60, 0), ArrowRight: () => view.move(60, 0), ArrowUp: () => view.move(0, -60), ArrowDown: () => view.move(0, 60),
  "+": () => view.zoomBy(2), "=": () => view.zoomBy(2), "-": () => view.zoomBy(0.5),
};
canvas.addEventListener("keydown", (event) => {
  if (!(event.key in keys) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys[event.key]();
  update();
});

element("zoom-in").addEventListener("click", () => zoom(2));
element("zoom-out").addEventListener("click", () => zoom(0.5));
element("zoom-all").addEventListener("click", () => zoom(0));
showField.addEventListener("change", update);
addEventListener("resize", update);
addEventListener("hashchange", readAddress);
document.addEventListener("refreshed", load);
readAddress();
load();
