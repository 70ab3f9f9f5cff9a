// @ts-check
// Draws the map's sensors, with the colours and shapes that page.css gives their states.

/** @typedef {{id: string, x: number, y: number, state: string, value: string, selected: boolean}} Sensor */
/** @typedef {{sensor: Sensor, x: number, y: number}} Dot a sensor at its pixel */

const square = [[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]];
const diamond = [[0, -1.25], [1.25, 0], [0, 1.25], [-1.25, 0]];
const triangle = [[0, -1.35], [1.25, 1], [-1.25, 1]];

/** A shape without corners is a circle. Those that need attention come last, so that they are on top.
 * @type {Record<string, {corners?: number[][], hollow?: boolean, large?: boolean}>} */
const shapes = {
  retired: { corners: square, hollow: true },
  planned: { corners: diamond, hollow: true },
  reporting: {},
  virtual: { hollow: true },
  hidden: { corners: diamond },
  excluded: { corners: triangle.map(([x, y]) => [x, -y]), large: true },
  dark: { corners: square, large: true },
  suspect: { corners: triangle, large: true },
};

/** @param {CanvasRenderingContext2D} pen @param {Dot[]} dots those in view @returns {void} */
export function drawDots(pen, dots) {
  const style = getComputedStyle(pen.canvas);
  const usual = Math.min(Math.max(pen.canvas.clientHeight / Math.sqrt(dots.length) / 9, 1.1), 6); // smaller as they crowd
  for (const selected of [false, true]) {
    pen.globalAlpha = selected ? 1 : 0.15;
    for (const [state, { corners, hollow, large }] of Object.entries(shapes)) {
      const radius = large ? Math.max(1.2 * usual, 2.6) : usual;
      pen.fillStyle = pen.strokeStyle = style.getPropertyValue("--" + state);
      for (const { x, y } of dots.filter(({ sensor }) => sensor.state === state && sensor.selected === selected)) {
        pen.beginPath();
        if (corners) corners.forEach(([dx, dy]) => pen.lineTo(x + radius * dx, y + radius * dy));
        else pen.arc(x, y, radius, 0, 2 * Math.PI);
        pen.closePath();
        if (hollow) pen.stroke();
        else pen.fill();
      }
    }
  }
  drawLabels(pen, dots.filter((dot) => dot.sensor.selected), usual + 3);
}

/** Names the sensors if there are few, and leaves out a name that would cover another.
 * @param {CanvasRenderingContext2D} pen @param {Dot[]} dots @param {number} margin @returns {void} */
function drawLabels(pen, dots, margin) {
  const [most, height] = [60, 13];
  if (dots.length > most) return;
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  pen.fillStyle = getComputedStyle(pen.canvas).getPropertyValue("--text");
  const taken = dots.map(({ x, y }) => ({ left: x - 2, right: x + 2, y }));
  for (const { sensor, x, y } of dots) {
    const { width } = pen.measureText(sensor.id);
    const left = [x + margin, x - margin - width].find(
      (left) => left > 0 && left + width < pen.canvas.clientWidth && !taken.some((t) => Math.abs(t.y - y) < height && t.left < left + width && left < t.right),
    );
    if (left === undefined) continue;
    taken.push({ left, right: left + width, y });
    pen.fillText(sensor.id, left, y);
  }
}
