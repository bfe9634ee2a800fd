// The element that stands for one node, in the shapes and signs that are usual for behavior trees.

import { make, MARKS } from "../dom.js";

const LOOKS = {
  sequence: ["control", "→"],
  fallback: ["control", "?"],
  parallel: ["control", "⇉"],
  branch: ["control", "if"],
  interrupt: ["control", "↯"],
  finally: ["control", "⇥"],
  achieve: ["goal", "◎"],
  retry: ["decorator", "n"],
  repeat: ["decorator", "n"],
  invert: ["decorator", "!"],
  each: ["decorator", "∀"],
  choose: ["decorator", "∃"],
  do: ["action"],
  wait: ["action"],
  check: ["condition"],
  subtree: ["subtree"],
  hole: ["hole"],
  foreign: ["control", "·"],
};
const ANY_DECORATOR = ["decorator", "δ"];

export const signOf = (kind) => (LOOKS[kind] ?? ANY_DECORATOR)[1] ?? "";

const LONG_NAME = 24; // letters

// Lines break between words and after a parenthesis. Only a long name breaks, at its joints.
function breakable(text) {
  const joints = (
    part,
  ) => (part.length > LONG_NAME && !part.includes(" ") ? part.split(/(?<=_)/) : [part]);
  const parts = text.split(/(?<=[( ])/).flatMap(joints);
  return parts.flatMap((part) => (part.endsWith(" ") ? [part] : [part, make("wbr")]));
}

// An author is shown where it changes.
export function makeCard(node, parent) {
  const title = [node.role, node.name ?? node.text].filter(Boolean).join(": ");
  const isToldByItsSign = ["sequence", "fallback"].includes(node.text);
  const text = node.name && !isToldByItsSign ? breakable(node.text) : [];
  const by = node.by !== (parent?.by ?? "person") &&
    make("span", { class: "by" }, text.length && " · ", node.by);
  const more = (text.length || by) && make("small", {}, ...text, by);
  const words = make(
    "span",
    { class: "words" },
    make("span", { class: "title" }, ...breakable(title)),
    more,
  );
  const sign = signOf(node.kind) &&
    make("span", { class: "sign", "aria-hidden": true }, node.reactive && "R", signOf(node.kind));
  const fold = node.children.length > 0 && make("span", { class: "fold", "aria-hidden": true });
  const shape = (LOOKS[node.kind] ?? ANY_DECORATOR)[0];
  const attributes = {
    class: "node",
    role: "treeitem",
    "data-kind": node.kind,
    "data-shape": shape,
    "data-by": node.by,
  };
  return make("div", attributes, make("span", { class: "mark", role: "img" }), sign, words, fold);
}

export function paintCard(card, look) {
  const key = Object.values(look).join();
  if (card.look === key) return;
  const { status, depth, isSelected, isTabStop, isMatch, hasBreakpoint } = look;
  Object.assign(card, {
    look: key,
    ariaLevel: depth + 1,
    ariaSelected: isSelected,
    tabIndex: isTabStop ? 0 : -1,
  });
  Object.assign(card.firstChild, { textContent: MARKS[status], ariaLabel: status });
  card.dataset.status = status;
  card.classList.toggle("match", isMatch);
  card.classList.toggle("breakpoint", hasBreakpoint);
  card.ariaDescription = hasBreakpoint ? "breakpoint" : null;
}

export function legend() {
  const signs = ["sequence", "fallback", "parallel"].map((kind) => `${signOf(kind)} ${kind}`);
  const marks = Object.entries(MARKS).slice(1).map(([status, mark]) => `${mark} ${status}`);
  return [...signs, "R reactive", "◆ decorator", "◎ goal", ...marks].map((text) =>
    make("span", {}, text)
  );
}
