// @ts-check
// Says where on the map's canvas each position is.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{west: number, south: number, east: number, north: number}} Box */

/** A Projection has north up and equal scales. At zoom 1, all the sensors fit. */
export class Projection {
  zoom = 1;
  /** The middle of the view, or undefined for that of the sensors. @type {Point | undefined} */
  centre;
  /** @type {Box} */
  extent = { west: 0, south: 0, east: 0, north: 0 };
  geographic = false;
  #origin = 0; // longitudes are taken within half a turn of this one, so that a network may cross the 180th meridian

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
  }

  /** @param {Point[]} sensors @param {boolean} geographic @returns {void} */
  fit(sensors, geographic) {
    this.geographic = geographic;
    this.#origin = sensors[0]?.x ?? 0;
    const e = (this.extent = { west: Infinity, south: Infinity, east: -Infinity, north: -Infinity });
    for (const { x, y } of sensors) {
      [e.west, e.east] = [Math.min(e.west, this.unwrap(x)), Math.max(e.east, this.unwrap(x))];
      [e.south, e.north] = [Math.min(e.south, y), Math.max(e.north, y)];
    }
  }

  /** @param {number} x @param {number} [near] @returns {number} the same longitude, within half a turn of another */
  unwrap(x, near = this.#origin) {
    return this.geographic ? x - 360 * Math.round((x - near) / 360) : x;
  }

  /** @returns {{middle: Point, scale: Point}} the position at the canvas's middle, and the pixels for a unit of each axis */
  #frame() {
    const { west, south, east, north } = this.extent;
    const squeeze = this.geographic ? Math.cos((((south + north) / 2) * Math.PI) / 180) : 1;
    const filled = 0.86; // of the canvas, which leaves room for labels
    const span = Math.max(((east - west) * squeeze) / this.canvas.clientWidth, (north - south) / this.canvas.clientHeight) || 1e-6;
    const y = (filled * this.zoom) / span;
    return { middle: this.centre ?? { x: (west + east) / 2, y: (south + north) / 2 }, scale: { x: y * squeeze, y } };
  }

  /** @returns {(position: Point) => Point} a function that gives a position's pixel in the view as it is now */
  pixels() {
    const { middle, scale } = this.#frame();
    const { clientWidth, clientHeight } = this.canvas;
    return (p) => ({ x: clientWidth / 2 + (this.unwrap(p.x) - middle.x) * scale.x, y: clientHeight / 2 - (p.y - middle.y) * scale.y });
  }

  /** @param {Point} pixel @returns {Point} */
  position(pixel) {
    const { middle, scale } = this.#frame();
    return { x: middle.x + (pixel.x - this.canvas.clientWidth / 2) / scale.x, y: middle.y - (pixel.y - this.canvas.clientHeight / 2) / scale.y };
  }

  /** Moves the view by so many pixels, right and down. @param {number} x @param {number} y @returns {void} */
  move(x, y) {
    this.centre = this.position({ x: this.canvas.clientWidth / 2 + x, y: this.canvas.clientHeight / 2 + y });
  }

  /** Zooms, and keeps what is at a pixel in its place. @param {number} factor @param {Point} [at] @returns {void} */
  zoomBy(factor, at = { x: this.canvas.clientWidth / 2, y: this.canvas.clientHeight / 2 }) {
    const before = this.position(at);
    this.zoom = Math.min(Math.max(this.zoom * factor, 1), 1e5);
    const after = this.pixels()(before);
    this.move(after.x - at.x, after.y - at.y);
    if (this.zoom === 1) this.centre = undefined;
  }

  /** @returns {Box} the part of the sensors' extent that is in view */
  visible() {
    const first = this.position({ x: 0, y: 0 });
    const last = this.position({ x: this.canvas.clientWidth, y: this.canvas.clientHeight });
    const e = this.extent;
    return { west: Math.max(e.west, first.x), south: Math.max(e.south, last.y), east: Math.min(e.east, last.x), north: Math.min(e.north, first.y) };
  }
}
