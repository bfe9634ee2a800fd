// Which part of the canvas is in view: pan and zoom.

import { byId } from "../dom.js";

const MARGIN = 16;
export const READABLE = 0.9; // the least scale that the page chooses by itself

export class Camera {
  x = 0;
  y = 0;
  scale = 1;

  // `onHand` is called when the person takes over, and `onMove` after any move.
  constructor(onHand, onMove) {
    Object.assign(this, { onHand, onMove, viewport: byId("viewport") });
    this.viewport.onpointermove = ({ buttons, movementX, movementY }) => {
      if (buttons !== 1 || (!movementX && !movementY)) return;
      onHand();
      this.moveTo(this.x + movementX, this.y + movementY);
    };
    this.viewport.onwheel = (event) => {
      const { left, top } = this.viewport.getBoundingClientRect();
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 500), event.clientX - left, event.clientY - top);
    };
  }

  // The part of the canvas that is in view.
  get window() {
    const { x, y, scale, viewport } = this;
    return {
      x: -x / scale,
      y: -y / scale,
      width: viewport.clientWidth / scale,
      height: viewport.clientHeight / scale,
    };
  }

  moveTo(x, y, scale = this.scale) {
    Object.assign(this, { x, y, scale });
    byId("canvas").style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
    this.onMove();
  }

  centreOn(x, y) {
    this.moveTo(
      this.viewport.clientWidth / 2 - x * this.scale,
      this.viewport.clientHeight / 2 - y * this.scale,
    );
  }

  scaleThatFits({ width, height }) {
    const { clientWidth, clientHeight } = this.viewport;
    return Math.min(1, (clientWidth - 2 * MARGIN) / width, (clientHeight - 2 * MARGIN) / height);
  }

  fit(size, isDown) {
    const scale = Math.max(READABLE, this.scaleThatFits(size));
    const { clientWidth, clientHeight } = this.viewport;
    const x = isDown ? (clientWidth - size.width * scale) / 2 : MARGIN;
    this.moveTo(x, isDown ? MARGIN : (clientHeight - size.height * scale) / 2, scale);
  }

  reveal(row) {
    const { x, y, scale, viewport } = this;
    const within = (offset, start, size, room) =>
      Math.max(MARGIN - start * scale, Math.min(offset, room - MARGIN - (start + size) * scale));
    this.moveTo(
      within(x, row.x, row.width, viewport.clientWidth),
      within(y, row.y, row.height, viewport.clientHeight),
    );
  }

  zoom(factor, aboutX = this.viewport.clientWidth / 2, aboutY = this.viewport.clientHeight / 2) {
    const { x, y, scale } = this;
    const next = Math.min(3, Math.max(0.02, scale * factor));
    this.onHand();
    this.moveTo(
      aboutX - ((aboutX - x) * next) / scale,
      aboutY - ((aboutY - y) * next) / scale,
      next,
    );
  }
}
