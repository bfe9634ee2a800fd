// Where each visible node goes. A row is one of them, with its `width`, `height`, `depth` and `children`.

const LEVEL_GAP = 30;
const SIBLING_GAP = 11;

// Sets each row's `x` and `y`, and returns the size of the whole.
export function place(rows, isDown) {
  const [along, across] = isDown ? ["height", "width"] : ["width", "height"];
  const sizes = [];
  for (const row of rows) sizes[row.depth] = Math.max(sizes[row.depth] ?? 0, row[along]);
  const starts = [0];
  for (const size of sizes) starts.push(starts.at(-1) + size + LEVEL_GAP);
  const apart = (one, other) => (one.data[across] + other.data[across]) / 2 + SIBLING_GAP;
  const { tree, hierarchy } = globalThis.d3;
  const points = tree().nodeSize([1, 1]).separation(apart)(hierarchy(rows[0])).descendants();
  const least = points.reduce((low, { x, data }) => Math.min(low, x - data[across] / 2), 0);
  const size = { width: 0, height: 0 };
  for (const { data: row, x } of points) {
    const offsets = [starts[row.depth], x - row[across] / 2 - least];
    [row.x, row.y] = isDown ? offsets.reverse() : offsets;
    size.width = Math.max(size.width, row.x + row.width);
    size.height = Math.max(size.height, row.y + row.height);
  }
  return size;
}

// Returns the line from a row's parent to it, as an SVG path.
export function edgeTo({ x, y, width, height, parent }, isDown) {
  return isDown
    ? `M${parent.x + parent.width / 2},${parent.y + parent.height}V${y - LEVEL_GAP / 2}H${
      x + width / 2
    }V${y}`
    : `M${parent.x + parent.width},${parent.y + parent.height / 2}H${x - LEVEL_GAP / 2}V${
      y + height / 2
    }H${x}`;
}
