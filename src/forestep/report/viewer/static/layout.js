// Where a search's nodes go, and the camera that looks at them.

const NODE = { width: 152, height: 54, column: 178, row: 63, letters: 21 };
const MIN_SCALE = 0.005;
const MAX_SCALE = 2.5;
const FIT_MARGIN = 24;
const REVEAL_MARGIN = 16;
const MIN_DRAG_PIXELS = 4;

/** Each step's position, by its id, with one column per depth. */
function layOut(steps) {
  const positions = [{ x: 0, y: 0 }];
  let column = steps[0].children;
  while (column.length) {
    layOutColumn(column, steps, positions);
    column = column.flatMap((step) => step.children);
  }
  return positions;
}

/** Children gather round their parent, pushed down where they would overlap. Then all move up by the mean push. */
function layOutColumn(column, steps, positions) {
  let firstFreeY = -Infinity;
  let totalPush = 0;
  for (const step of column) {
    const siblings = steps[step.parent].children;
    const rowsFromParent = siblings.indexOf(step) - (siblings.length - 1) / 2;
    const wantedY = positions[step.parent].y + NODE.row * rowsFromParent;
    const y = Math.max(wantedY, firstFreeY);
    positions[step.id] = { x: NODE.column * step.depth, y };
    totalPush += y - wantedY;
    firstFreeY = y + NODE.row;
  }
  for (const step of column) positions[step.id].y -= totalPush / column.length;
}

function curve(from, to) {
  const startX = from.x + NODE.width;
  const middleX = (startX + to.x) / 2;
  const startY = from.y + NODE.height / 2;
  const endY = to.y + NODE.height / 2;
  return `M${startX} ${startY}C${middleX} ${startY} ${middleX} ${endY} ${to.x} ${endY}`;
}

/** Joins two nodes' tops if it leads down, and otherwise their bottoms. */
function mergeCurve(from, to) {
  const leadsDown = from.y < to.y;
  const side = leadsDown ? 0 : NODE.height;
  const bow = leadsDown ? -30 : 30;
  const startX = from.x + NODE.width / 2;
  const endX = to.x + NODE.width / 2;
  const startY = from.y + side;
  return `M${startX} ${startY}Q${(startX + endX) / 2} ${startY + bow} ${endX} ${to.y + side}`;
}

function boundingBox(positions) {
  const xs = positions.map((position) => position.x);
  const ys = positions.map((position) => position.y);
  return {
    left: Math.min(...xs),
    right: Math.max(...xs) + NODE.width,
    top: Math.min(...ys),
    bottom: Math.max(...ys) + NODE.height,
  };
}

/** How far to move something along one axis, to bring it inside a frame of size `room`. */
function shiftIntoView(start, size, room) {
  const forwards = Math.max(REVEAL_MARGIN - start, 0);
  const backwards = Math.min(room - REVEAL_MARGIN - start - size, 0);
  return forwards + backwards;
}

class Camera {
  x = 0;
  y = 0;
  scale = 1;
  lastPointer = null;

  constructor(frame, scene) {
    this.frame = frame;
    this.scene = scene;
    frame.addEventListener("wheel", (event) => this.zoomAtPointer(event), { passive: false });
    frame.addEventListener("pointerdown", (event) => (this.lastPointer = event));
    frame.addEventListener("pointermove", (event) => this.drag(event));
    frame.addEventListener("pointerup", () => (this.lastPointer = null));
  }

  zoomAtPointer(event) {
    event.preventDefault();
    const box = this.frame.getBoundingClientRect();
    this.zoom(Math.exp(-event.deltaY / 400), event.clientX - box.left, event.clientY - box.top);
  }

  drag(event) {
    if (!event.buttons || !this.lastPointer) return;
    const right = event.clientX - this.lastPointer.clientX;
    const down = event.clientY - this.lastPointer.clientY;
    const isStillAClick = !this.frame.hasPointerCapture(event.pointerId) && Math.hypot(right, down) < MIN_DRAG_PIXELS;
    if (isStillAClick) return;
    this.frame.setPointerCapture(event.pointerId);
    this.lastPointer = event;
    this.move(this.x + right, this.y + down);
  }

  move(x, y, scale = this.scale) {
    Object.assign(this, { x, y, scale });
    this.scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.frame.classList.toggle("distant", scale < 0.3); // Text that cannot be read is not drawn.
  }

  /** The point (x, y) of the frame stays where it is. */
  zoom(factor, x = this.frame.clientWidth / 2, y = this.frame.clientHeight / 2) {
    const change = clamp(this.scale * factor, MIN_SCALE, MAX_SCALE) / this.scale;
    this.move(x - (x - this.x) * change, y - (y - this.y) * change, this.scale * change);
  }

  /** Show these positions. If that would be smaller than `leastScale`, show their left end. */
  fit(positions, leastScale = 0) {
    const { left, right, top, bottom } = boundingBox(positions);
    const { clientWidth: width, clientHeight: height } = this.frame;
    const scaleForWidth = (width - 2 * FIT_MARGIN) / (right - left);
    const scaleForHeight = (height - 2 * FIT_MARGIN) / (bottom - top);
    const scale = clamp(Math.min(scaleForWidth, scaleForHeight), leastScale, 1);
    const leftMargin = Math.max(FIT_MARGIN, (width - (right - left) * scale) / 2);
    this.move(leftMargin - left * scale, (height - (top + bottom) * scale) / 2, scale);
  }

  reveal(position) {
    const { x, y, scale, frame } = this;
    const right = shiftIntoView(x + position.x * scale, NODE.width * scale, frame.clientWidth);
    const down = shiftIntoView(y + position.y * scale, NODE.height * scale, frame.clientHeight);
    if (right || down) this.move(x + right, y + down);
  }
}
