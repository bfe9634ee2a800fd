// The editor's nodes, and the changes to them. A node has a `kind`, its `fields` and its `children`.
//
// No node is ever changed. Each edit returns the new `root` and the `path` that is then selected.

import { nodeAt, withNode } from "../paths.js";
import { KINDS, slotsOf } from "./kinds.js";

export const HOLE = { kind: "hole", fields: {}, children: [] };

export function fromJson(data) {
  const kind = Object.keys(KINDS).find((key) => key in data);
  if (!kind) return HOLE;
  const keys = KINDS[kind].list ? [kind] : KINDS[kind].slots ?? ("how" in data ? ["how"] : []);
  const fields = Object.fromEntries(Object.entries(data).filter(([key]) => !keys.includes(key)));
  const children = keys.flatMap((key) => data[key]).map(fromJson);
  if (fields.need === children.length) delete fields.need; // or a new child would not be needed
  return { kind, fields, children };
}

export function toJson(node) {
  const children = node.children.map(toJson);
  const below = KINDS[node.kind].list
    ? [[node.kind, children]]
    : slotsOf(node).map((key, index) => [key, children[index]]);
  return { ...node.fields, ...Object.fromEntries(below) };
}

export function newNode(kind, fields = KINDS[kind].fresh) {
  const { list, slots = [] } = KINDS[kind];
  return { kind, fields, children: list ? [HOLE] : slots.map(() => HOLE) };
}

// Returns the path of the deepest node on the way to a place in the file, such as ".sequence[1].child".
export function pathTo(node, location) {
  const steps = node.children.map((
    _,
    index,
  ) => (KINDS[node.kind].list ? `.${node.kind}[${index}]` : `.${slotsOf(node)[index]}`));
  const index = steps.findIndex((step) => location.startsWith(step));
  return index < 0
    ? []
    : [index, ...pathTo(node.children[index], location.slice(steps[index].length))];
}

export function findPath(node, isIt) {
  if (isIt(node)) return [];
  for (const [index, child] of node.children.entries()) {
    const below = findPath(child, isIt);
    if (below) return [index, ...below];
  }
  return null;
}

function listAbove(root, path) {
  const parent = path.length ? nodeAt(root, path.slice(0, -1)) : null;
  return parent && KINDS[parent.kind].list ? parent : null;
}

function spliced(root, path, index, count, ...nodes) {
  const parent = nodeAt(root, path);
  return withNode(root, path, {
    ...parent,
    children: parent.children.toSpliced(index, count, ...nodes),
  });
}

// It fills a hole, or goes last into a chosen list, or else comes after the chosen node.
export function added(root, path, node) {
  const chosen = nodeAt(root, path);
  if (chosen.kind === "hole") return { root: withNode(root, path, node), path };
  const hole = chosen.children.findIndex(({ kind }) => kind === "hole");
  if (hole >= 0) return added(root, [...path, hole], node);
  if (KINDS[chosen.kind].list) {
    const end = chosen.children.length;
    return { root: spliced(root, path, end, 0, node), path: [...path, end] };
  }
  if (!listAbove(root, path)) {
    return added(wrapped(root, path, newNode("sequence")).root, path, node);
  }
  const [above, index] = [path.slice(0, -1), path.at(-1) + 1];
  return { root: spliced(root, above, index, 0, node), path: [...above, index] };
}

export function wrapped(root, path, wrapper) {
  const children = wrapper.children.with(KINDS[wrapper.kind].main ?? 0, nodeAt(root, path));
  return { root: withNode(root, path, { ...wrapper, children }), path };
}

// Its children take its place. Several can do so only in a list.
export function unwrapped(root, path) {
  const children = nodeAt(root, path).children.filter(({ kind }) => kind !== "hole");
  if (children.length === 1) return { root: withNode(root, path, children[0]), path };
  return children.length && listAbove(root, path)
    ? { root: spliced(root, path.slice(0, -1), path.at(-1), 1, ...children), path }
    : null;
}

export function removed(root, path) {
  const [above, index] = [path.slice(0, -1), path.at(-1)];
  const count = listAbove(root, path)?.children.length ?? 0;
  if (count > 1) {
    return { root: spliced(root, above, index, 1), path: [...above, Math.min(index, count - 2)] };
  }
  if (path.length && nodeAt(root, above).kind === "achieve") {
    return { root: spliced(root, above, 0, 1), path: above };
  }
  return nodeAt(root, path).kind === "hole" ? null : { root: withNode(root, path, HOLE), path };
}

// Swaps it with the sibling before or after it.
export function moved(root, path, direction) {
  const [above, index] = [path.slice(0, -1), path.at(-1)];
  const other = path.length && nodeAt(root, above).children[index + direction];
  if (!other) return null;
  const next = [...above, index + direction];
  return { root: withNode(withNode(root, next, nodeAt(root, path)), path, other), path: next };
}
