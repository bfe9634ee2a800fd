// The whole tree in a corner, while it does not fit the view. Pressing on it goes there.

import { byId } from "../dom.js";

const [MINIMAP_WIDTH, MINIMAP_HEIGHT, MINIMAP_MARGIN] = [300, 220, 8]; // twice its size on the page
const MOST_SCALE = 0.3;

export class Minimap {
  #element = Object.assign(byId("minimap"), { width: MINIMAP_WIDTH, height: MINIMAP_HEIGHT });
  #place = null; // of the tree in it

  constructor(camera) {
    this.camera = camera;
    this.#element.onpointerdown = this.#element.onpointermove = ({ buttons, offsetX, offsetY }) => {
      if (buttons !== 1) return;
      const { wide, high, left, top } = this.#place;
      camera.onHand();
      camera.centreOn((2 * offsetX - left) / wide, (2 * offsetY - top) / high);
    };
  }

  // A tree is far longer than it is deep, so each axis has a scale of its own.
  draw(rows, size, status) {
    const view = this.camera.window;
    const isWhole = view.x <= 0 && view.y <= 0 && view.x + view.width >= size.width &&
      view.y + view.height >= size.height;
    this.#element.hidden = !rows.length || isWhole;
    if (this.#element.hidden) return;
    const pen = this.#element.getContext("2d");
    const style = globalThis.getComputedStyle(this.#element);
    const colour = (name) => style.getPropertyValue(`--${name}`);
    const wide = Math.min(MOST_SCALE, (MINIMAP_WIDTH - 2 * MINIMAP_MARGIN) / size.width);
    const high = Math.min(MOST_SCALE, (MINIMAP_HEIGHT - 2 * MINIMAP_MARGIN) / size.height);
    this.#place = {
      wide,
      high,
      left: (MINIMAP_WIDTH - size.width * wide) / 2,
      top: (MINIMAP_HEIGHT - size.height * high) / 2,
    };
    const { left, top } = this.#place;
    const box = (
      { x, y, width, height },
      least,
    ) => [
      left + x * wide,
      top + y * high,
      Math.max(least, width * wide),
      Math.max(least, height * high),
    ];
    pen.clearRect(0, 0, MINIMAP_WIDTH, MINIMAP_HEIGHT);
    for (const kind of ["idle", "success", "halted", "running", "recovering", "failure"]) {
      pen.fillStyle = colour(kind === "idle" ? "line" : kind);
      const least = ["idle", "success"].includes(kind) ? 1 : 5;
      for (const row of rows) if (status(row.node) === kind) pen.fillRect(...box(row, least));
    }
    Object.assign(pen, { strokeStyle: colour("accent"), lineWidth: 3 });
    pen.strokeRect(...box(view, 5));
  }
}
