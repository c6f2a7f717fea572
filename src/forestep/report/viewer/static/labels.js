// Where a chart's labels go, so that none covers another, or a marker. report/render/plots.py does the same for saved plots.

const LABEL = { letterWidth: 11, height: 16, gap: 5.5, ringStep: 9, rings: 60 };
const MARKER_SIZE = 10;

const boxAround = ({ x, y }, width, height) => ({ x, y, width, height });

function overlap(a, b) {
  return Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < (a.height + b.height) / 2;
}

function isInside(box, area) {
  const across = Math.abs(box.x - area.x) <= (area.width - box.width) / 2;
  return across && Math.abs(box.y - area.y) <= (area.height - box.height) / 2;
}

/** Whether a label in this box would be read as another point's. */
function isNearerAnother(box, anchor, anchors) {
  const distanceTo = ({ x, y }) => Math.hypot(box.x - x, box.y - y);
  return anchors.some((other) => distanceTo(other) < distanceTo(anchor) - 1);
}

/** Rings of places around a point, the nearest first, each from the upper right. */
function* placesAround(anchor, width) {
  for (let ring = 0; ring < LABEL.rings; ring++) {
    const distance = LABEL.gap + ring * LABEL.ringStep;
    const count = 8 + 4 * ring;
    for (let index = 0; index < count; index++) {
      const angle = 2 * Math.PI * (index / count - 1 / 8);
      const x = anchor.x + Math.cos(angle) * Math.SQRT2 * (distance + width / 2);
      const y = anchor.y + Math.sin(angle) * Math.SQRT2 * (distance + LABEL.height / 2);
      yield { ...boxAround({ x, y }, width, LABEL.height), isAdjacent: ring === 0, hasMoved: ring > 0 || index > 0 };
    }
  }
}

/** Finds a box for each anchor's text. A label for which `area` has no room is left to the point's tooltip. */
function placeLabels(anchors, area) {
  const taken = anchors.map((anchor) => boxAround(anchor, MARKER_SIZE, MARKER_SIZE));
  const labels = [];
  for (const anchor of anchors) {
    for (const box of placesAround(anchor, LABEL.letterWidth * anchor.text.length + 1)) {
      if (!isInside(box, area) || taken.some((other) => overlap(box, other))) continue;
      if (box.isAdjacent && isNearerAnother(box, anchor, anchors)) continue;
      taken.push(box);
      labels.push({ anchor, box });
      break;
    }
  }
  return labels;
}

/** Draws the labels, with a line to its point for each that is not in the usual place. */
function drawLabels(labels) {
  const moved = labels.filter(({ box }) => box.hasMoved);
  return [
    moved.map(({ anchor, box }) => svg("path.leader", { d: `M${anchor.x} ${anchor.y}L${box.x} ${box.y}` })),
    labels.map(({ anchor, box }) => svg("text.label", { x: box.x, y: box.y + 4 }, anchor.text)),
  ];
}
