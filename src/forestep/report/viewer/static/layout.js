// Where a search's nodes go, and the camera that looks at them.

const NODE = { width: 176, height: 44, column: 208, row: 54 };

/** Left to right by depth. Leaves take a row each, and a parent sits level with its chosen child, or among its children. */
function layOut(steps, chosen) {
  const [order, waiting, places] = [[], [steps[0]], []];
  for (let step; (step = waiting.pop()); waiting.push(...step.children)) order.push(step);
  let rows = 0;
  for (const step of order.reverse()) {
    const ys = step.children.map((child) => places[child.id].y);
    const onward = step.children.find((child) => chosen.has(child));
    const y = onward ? places[onward.id].y : ys.length ? (ys[0] + ys.at(-1)) / 2 : NODE.row * rows++;
    places[step.id] = { x: NODE.column * step.depth, y };
  }
  return places;
}

function curve(from, to) {
  const [start, middle] = [from.x + NODE.width, (from.x + NODE.width + to.x) / 2];
  const [y1, y2] = [from.y + NODE.height / 2, to.y + NODE.height / 2];
  return `M${start} ${y1}C${middle} ${y1} ${middle} ${y2} ${to.x} ${y2}`;
}

function mergeCurve(from, to) {
  const [x1, x2] = [from.x + NODE.width, to.x + NODE.width];
  const [y1, y2] = [from.y + NODE.height / 2, to.y + NODE.height / 2];
  return `M${x1} ${y1}C${x1 + 40} ${y1} ${x2 + 40} ${y2} ${x2} ${y2}`;
}

class Camera {
  x = 0;
  y = 0;
  scale = 1;

  constructor(frame, scene) {
    Object.assign(this, { frame, scene });
    frame.addEventListener("wheel", (event) => {
      event.preventDefault();
      const box = frame.getBoundingClientRect();
      this.zoom(Math.exp(-event.deltaY / 400), event.clientX - box.left, event.clientY - box.top);
    }, { passive: false });
    frame.addEventListener("pointerdown", (event) => (this.held = event));
    frame.addEventListener("pointermove", (event) => {
      if (!event.buttons || !this.held) return;
      const [right, down] = [event.clientX - this.held.clientX, event.clientY - this.held.clientY];
      if (!frame.hasPointerCapture(event.pointerId) && Math.hypot(right, down) < 4) return; // Still a click.
      frame.setPointerCapture(event.pointerId);
      this.held = event;
      this.move(this.x + right, this.y + down);
    });
    frame.addEventListener("pointerup", () => (this.held = null));
  }

  move(x, y, scale = this.scale) {
    Object.assign(this, { x, y, scale });
    this.scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.frame.classList.toggle("distant", scale < 0.3); // Text that cannot be read is not drawn.
  }

  zoom(factor, x = this.frame.clientWidth / 2, y = this.frame.clientHeight / 2) {
    const change = Math.min(2.5, Math.max(0.005, this.scale * factor)) / this.scale;
    this.move(x - (x - this.x) * change, y - (y - this.y) * change, this.scale * change);
  }

  /** Show these places. If that would be smaller than `least`, show their left end. */
  fit(places, least = 0) {
    const span = (axis, size) => [Math.min(...places.map((at) => at[axis])), Math.max(...places.map((at) => at[axis])) + size];
    const [[left, right], [top, bottom]] = [span("x", NODE.width), span("y", NODE.height)];
    const { clientWidth: width, clientHeight: height } = this.frame;
    const scale = Math.max(least, Math.min(1, (width - 48) / (right - left), (height - 48) / (bottom - top)));
    this.move(Math.max(24, (width - (right - left) * scale) / 2) - left * scale, (height - (top + bottom) * scale) / 2, scale);
  }

  reveal(place) {
    const nudge = (at, size, room) => Math.max(16 - at, 0) + Math.min(room - 16 - at - size * this.scale, 0);
    const right = nudge(this.x + place.x * this.scale, NODE.width, this.frame.clientWidth);
    this.move(this.x + right, this.y + nudge(this.y + place.y * this.scale, NODE.height, this.frame.clientHeight));
  }
}
