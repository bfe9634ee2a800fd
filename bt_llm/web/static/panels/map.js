// The world's map, with the robot and the trips that its tree has yet to make.

import { byId, makeSvg, redraw } from "../dom.js";

const [MAP_WIDTH, MAP_HEIGHT, MAP_MARGIN] = [340, 150, 14];
const LABEL_MARGIN = 34;
const [LETTER_WIDTH, LINE_HEIGHT] = [6, 11];

// A place without a pose, as on another floor, is put beside a place that it is linked to.
function allPositions({ positions, links, rooms }) {
  const found = new Map(Object.entries(positions));
  const xs = [...found.values()].map(([x]) => x);
  const step = Math.max(1, (Math.max(...xs) - Math.min(...xs)) / 5);
  const pairs = [...links.map(({ between }) => between), ...Object.entries(rooms)];
  const ways = [...pairs, ...pairs.map(([one, other]) => [other, one])];
  const isFree = ([x, y]) =>
    [...found.values()].every(([a, b]) => Math.hypot(a - x, b - y) > step / 2);
  for (const [place, [x, y]] of found) {
    for (const [, next] of ways.filter(([from, to]) => from === place && !found.has(to))) {
      const spots = [[1, 0], [0, 1], [0, -1], [1, 1], [1, -1], [-1, 1]].map((
        [right, up],
      ) => [x + right * step, y + up * step]);
      found.set(next, spots.find(isFree) ?? spots[0]);
    }
  }
  return found;
}

function onThePage(positions) {
  const [xs, ys] = [0, 1].map((axis) => [...positions.values()].map((point) => point[axis]));
  const [left, top] = [Math.min(...xs), Math.max(...ys)];
  const [width, height] = [Math.max(...xs) - left || 1, top - Math.min(...ys) || 1];
  const scale = Math.min(
    (MAP_WIDTH - 2 * LABEL_MARGIN) / width,
    (MAP_HEIGHT - 2 * MAP_MARGIN) / height,
  );
  const [x0, y0] = [(MAP_WIDTH - width * scale) / 2, (MAP_HEIGHT - height * scale) / 2];
  return new Map(
    [...positions].map((
      [place, [x, y]],
    ) => [place, [x0 + (x - left) * scale, y0 + (top - y) * scale]]),
  );
}

// Of a fallback or a branch it takes the way that runs, since the others may never be taken.
function* tripsLeft(node, state, travel) {
  if (["success", "failure", "halted"].includes(state.status(node))) return;
  if (node.kind === "do" && node.skill in travel) yield node.things[travel[node.skill]];
  const running = node.children.filter((child) => state.status(child) === "running");
  const isAChoice = ["fallback", "branch", "interrupt"].includes(node.kind);
  for (
    const child of !isAChoice ? node.children : running.length ? running : node.children.slice(0, 1)
  ) {
    yield* tripsLeft(child, state, travel);
  }
}

// A label goes above its place or else below, and is left out where it would cover another.
function labels(points) {
  const taken = [];
  return [...points.keys()].map((place) => {
    const [[x, y], half] = [points.get(place), (place.length * LETTER_WIDTH) / 2];
    const isClear = (at) =>
      taken.every((other) =>
        Math.abs(other.x - x) > other.half + half || Math.abs(other.y - at) >= LINE_HEIGHT
      );
    const at = [y - 7, y + 15].find(isClear);
    if (at === undefined) return null;
    taken.push({ x, y: at, half });
    return makeSvg("text", { x, y: at }, place);
  }).filter(Boolean);
}

const pointsOfMaps = new WeakMap();

export function showMap(state) {
  const { map, own } = state.scene;
  byId("map-button").hidden = !map;
  byId("map-button").onclick = (
    { currentTarget: button },
  ) => (button.ariaPressed = button.ariaPressed !== "true");
  if (!map) return;
  if (!pointsOfMaps.has(map)) pointsOfMaps.set(map, onThePage(allPositions(map)));
  const points = pointsOfMaps.get(map);
  const isHere = ({ predicate, things, value }) =>
    own.includes(predicate) && value === true && points.has(things[0]);
  const here = [...state.facts.values()].find(isHere)?.things[0];
  const trips = state.root && !state.outcome ? tripsLeft(state.root, state, map.travel) : [];
  const route = [here, ...trips].filter((place) => points.has(place));
  const line = ({ between, lift, door }) => {
    const [[x1, y1], [x2, y2]] = between.map((place) => points.get(place));
    return makeSvg("line", { x1, y1, x2, y2, class: lift ? "lift" : door ? "door" : "" });
  };
  const dot = (place, r, style, title) => {
    const [cx, cy] = points.get(place);
    return makeSvg("circle", { cx, cy, r, class: style }, makeSvg("title", {}, title));
  };
  byId("map").setAttribute("viewBox", `0 0 ${MAP_WIDTH} ${MAP_HEIGHT}`);
  byId("map").ariaLabel = `Map. The robot is at ${here ?? "an unknown place"}. Its route: ${
    route.slice(here ? 1 : 0).join(", ") || "none"
  }.`;
  redraw(byId("map"), `${state.taskAt} ${points.size} ${here} ${route}`, () => [
    ...map.links.filter(({ between }) => between.every((place) => points.has(place))).map(line),
    makeSvg("polyline", {
      class: "route",
      points: route.map((place) => points.get(place)).join(" "),
    }),
    ...[...points.keys()].map((place) =>
      dot(place, 3, place in map.positions ? "" : "unposed", place)
    ),
    ...labels(points),
    ...(here ? [dot(here, 6, "robot", `The robot, at ${here}`)] : []),
  ]);
}
