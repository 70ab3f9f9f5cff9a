// @ts-check
// Draws the estimated field under the map's sensors, from the route /grid.

import { element } from "./refresh.js";

/** @typedef {import("./projection.js").Projection} Projection */
/** @typedef {{step: string, zone: string, offset: number}} Clock the newest step, and the network's zone then */
/** @typedef {{bbox: number[], columns: number, rows: number, time: string, features: {properties: {value: number} | null}[]}} Grid */

const cells = 60; // along the longer side

export class Field {
  /** @type {{image: HTMLCanvasElement, box: number[]} | undefined} */
  #drawn;
  #asked = "";

  /** @param {DOMStringMap} about the network, as the template describes it */
  constructor(about) {
    this.network = about.network ?? "";
    this.direction = "direction" in about;
    this.counter = "counter" in about;
  }

  /** @param {number} share from 0 to 1 @returns {string} a light colour, on which the sensors still show */
  #colour(share) {
    return this.direction ? `oklch(0.86 0.08 ${360 * share})` : `oklch(${0.97 - 0.3 * share} ${0.04 + 0.09 * share} ${110 + 110 * share})`;
  }

  /** Fetches the field of what is in view, unless it has it. @param {Projection} view @param {Clock} clock @returns {Promise<void>} */
  async load(view, clock) {
    const query = new URLSearchParams({ network: this.network, size: String(cells) });
    const { west, south, east, north } = view.visible();
    if (view.zoom > 1 && west < east && south < north) query.set("bbox", [view.unwrap(west, 0), south, view.unwrap(east, 0), north].join());
    const asked = clock.step + query;
    if (asked === this.#asked) return;
    this.#asked = asked;
    try {
      const response = await fetch("grid?" + query);
      if (!response.ok) throw new Error(await response.text());
      const grid = await response.json();
      if (asked === this.#asked) this.#paint(grid, clock);
    } catch (error) {
      if (asked !== this.#asked) return;
      [this.#drawn, this.#asked] = [undefined, ""];
      this.#describe(`There is no field: ${/** @type {Error} */ (error).message}`);
    }
  }

  /** @param {Grid} grid @param {Clock} clock @returns {void} */
  #paint(grid, clock) {
    const values = grid.features.flatMap((f) => (f.properties ? [f.properties.value] : []));
    const [low, high] = this.direction ? [0, 360] : [Math.min(...values), Math.max(...values)];
    const image = Object.assign(document.createElement("canvas"), { width: grid.columns, height: grid.rows });
    const pen = /** @type {CanvasRenderingContext2D} */ (image.getContext("2d"));
    grid.features.forEach(({ properties }, i) => {
      pen.fillStyle = properties ? this.#colour((properties.value - low) / (high - low || 1)) : "transparent";
      pen.fillRect(i % grid.columns, Math.floor(i / grid.columns), 1, 1);
    });
    this.#drawn = { image, box: grid.bbox };
    const decimals = Math.min(Math.max(1 - Math.floor(Math.log10(high - low || 1)), 0), 12);
    const [from, to] = [low, high].map((v) => v.toLocaleString("en", { maximumFractionDigits: decimals }));
    const time = new Date(Date.parse(grid.time) + 1000 * clock.offset).toISOString().replace("T", " ").replace(/(\.000)?Z/, "");
    this.#describe(values.length ? `${from} to ${to}${this.counter ? " gained in the step" : ""}, for ${time} ${clock.zone}` : "Other daemons serve this area.");
  }

  /** Fills the key under the map. @param {string} text @returns {void} */
  #describe(text) {
    const [bar, label] = /** @type {[HTMLCanvasElement, HTMLElement]} */ ([...element("field-key").children]);
    const pen = /** @type {CanvasRenderingContext2D} */ (bar.getContext("2d"));
    for (let x = 0; x < bar.width; x++) {
      pen.fillStyle = this.#colour(x / bar.width);
      pen.fillRect(x, 0, 1, bar.height);
    }
    bar.hidden = !this.#drawn;
    label.textContent = text;
  }

  /** @param {CanvasRenderingContext2D} pen @param {Projection} view @returns {void} */
  draw(pen, view) {
    if (!this.#drawn) return;
    const [west, south, east, north] = this.#drawn.box;
    const [first, last] = [{ x: west, y: north }, { x: east, y: south }].map(view.pixels());
    pen.drawImage(this.#drawn.image, first.x, first.y, last.x - first.x, last.y - first.y);
  }
}
