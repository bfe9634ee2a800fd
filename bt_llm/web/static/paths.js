// A node's path lists the index of the child to take at each level. Its key is that as text.

export const keyOf = (path) => ["r", ...path].join(".");

export const pathOf = (key) => key.split(".").slice(1).map(Number);

export const nodeAt = (root, path) => path.reduce((node, index) => node?.children[index], root);

export const isWithin = (path, above) => above.every((index, level) => path[level] === index);

export function comesBefore(one, other) {
  const level = one.findIndex((index, at) => index !== other[at]);
  return level < 0 ? one.length < other.length : one[level] < other[level];
}

export function* walk(node) {
  yield node;
  for (const child of node.children) yield* walk(child);
}

// Trees are never changed, so every earlier state can keep its own.
export function withNode(root, path, node) {
  if (!path.length) return node;
  const children = [...root.children];
  children[path[0]] = withNode(children[path[0]], path.slice(1), node);
  return { ...root, children };
}
