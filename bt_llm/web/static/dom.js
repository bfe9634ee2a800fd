// Text only ever reaches the page as text nodes, through these.

export const MARKS = {
  idle: "○",
  running: "▶\ufe0e",
  recovering: "↻",
  success: "✓",
  failure: "✗",
  halted: "■",
};

export const dom = globalThis.document;

export const byId = (id) => dom.getElementById(id);

export const seconds = (time) => `${time.toFixed(1)} s`;

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean));
  return element;
}

export function make(tag, attributes = {}, ...children) {
  return filled(dom.createElement(tag), attributes, children);
}

export function makeSvg(tag, attributes = {}, ...children) {
  return filled(dom.createElementNS(byId("map").namespaceURI, tag), attributes, children);
}

export function makeButton(onClick, attributes, ...children) {
  return Object.assign(make("button", { type: "button", ...attributes }, ...children), {
    onclick: onClick,
  });
}

// Each entry is a term, its text and perhaps a class. Those without a text are left out.
export function definitions(entries) {
  const pair = (
    [term, text, style = ""],
  ) => [make("dt", {}, term), make("dd", { class: style }, text)];
  return entries.filter(([, text]) => text).flatMap(pair);
}

export function setText(element, text) {
  if (element.textContent !== (text ?? "")) element.textContent = text;
}

// It calls `draw` only for another key than the last, so that focus and open details are kept.
export function redraw(element, key, draw) {
  if (element.drawnFor !== key) element.replaceChildren(...draw());
  element.drawnFor = key;
}

export function onSubmit(id, act) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    act();
  };
}

// Returns whether the text has every word that is typed into this field.
export function filterOf(id) {
  const words = byId(id).value.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}
