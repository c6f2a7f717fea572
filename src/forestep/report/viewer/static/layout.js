// Where a search's nodes go, and the camera that looks at them.

const NODE = { width: 152, height: 54, column: 178, row: 63, letters: 21 };

/** One column a depth. Children gather round their parent, and make room for each other where they must. */
function layOut(steps) {
  const places = [{ x: 0, y: 0 }];
  for (let level = steps[0].children; level.length; level = level.flatMap((step) => step.children)) {
    let [next, pushed] = [-Infinity, 0];
    for (const step of level) {
      const siblings = steps[step.parent].children;
      const wanted = places[step.parent].y + NODE.row * (siblings.indexOf(step) - (siblings.length - 1) / 2);
      places[step.id] = { x: NODE.column * step.depth, y: Math.max(wanted, next) };
      pushed += places[step.id].y - wanted;
      next = places[step.id].y + NODE.row;
    }
    for (const step of level) places[step.id].y -= pushed / level.length;
  }
  return places;
}

function curve(from, to) {
  const [start, middle] = [from.x + NODE.width, (from.x + NODE.width + to.x) / 2];
  const [y1, y2] = [from.y + NODE.height / 2, to.y + NODE.height / 2];
  return `M${start} ${y1}C${middle} ${y1} ${middle} ${y2} ${to.x} ${y2}`;
}

function mergeCurve(from, to) {
  const [x1, x2] = [from.x + NODE.width / 2, to.x + NODE.width / 2];
  const [y1, y2, bow] = from.y < to.y ? [from.y, to.y, -30] : [from.y + NODE.height, to.y + NODE.height, 30];
  return `M${x1} ${y1}Q${(x1 + x2) / 2} ${y1 + bow} ${x2} ${y2}`;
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
