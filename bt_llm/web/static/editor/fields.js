// The inputs of the editor's forms. Each calls `set` with its value, or with undefined for none.

import { make } from "../dom.js";
import { completeConditions } from "./completion.js";

let fieldCount = 0;

export function labelled(label, input) {
  input.id ||= `field-${++fieldCount}`;
  return [make("label", { for: input.id }, label), input];
}

export function textField(value, set, read = (text) => text || undefined) {
  const shown = typeof value === "string" ? value : JSON.stringify(value) ?? "";
  const input = Object.assign(make("input", { id: `field-${++fieldCount}`, autocomplete: "off" }), {
    value: shown,
  });
  input.addEventListener("input", () => set(read(input.value)));
  return input;
}

// What is no JSON stays text, so that the gate can say what is wrong with it.
export function readValue(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text.trim() || undefined;
  }
}

export function conditionField(value, set, names, read) {
  const input = textField(value, set, read);
  completeConditions(input, names);
  return input;
}

export function flagField(value, set) {
  const input = Object.assign(make("input", { type: "checkbox" }), { checked: Boolean(value) });
  input.onchange = () => set(input.checked || undefined);
  return input;
}

// A value that is not among the choices is kept, as a file may name what this world lacks.
export function choiceField(value, set, choices) {
  const all = [
    undefined,
    ...new Set([...choices, ...(value === undefined || value === "" ? [] : [value])]),
  ];
  const select = make(
    "select",
    {},
    ...all.map((each) => make("option", {}, each === undefined ? "Choose…" : String(each))),
  );
  select.selectedIndex = Math.max(0, all.indexOf(value));
  select.onchange = () => set(all[select.selectedIndex]);
  return select;
}

// `kind` is a type of thing, a `kind_of` or a JSON Schema. With `variables`, one of those may be given too.
export function argumentField(kind, value, set, { members, kinds, variables }) {
  const isThing = typeof kind === "string";
  const fits = (other) =>
    isThing === (typeof other === "string") &&
    (!isThing || !members[other]?.length || members[other].some((x) => members[kind]?.includes(x)));
  const own = Object.entries(variables ?? {}).filter(([, other]) => fits(other)).map(([name]) =>
    `$${name}`
  );
  const choices = isThing
    ? members[kind] ?? []
    : kinds[kind.kind_of] ?? kind.enum ?? (kind.type === "boolean" ? [true, false] : null);
  const escaped = (
    each,
  ) => (variables && typeof each === "string" ? each.replaceAll("$", () => "$$") : each);
  if (choices) return choiceField(value, set, [...own, ...choices.map(escaped)]);
  const input = textField(
    value,
    set,
    [kind.type].flat().includes("string") ? undefined : readValue,
  );
  input.placeholder = "default" in kind
    ? String(kind.default)
    : [kind.type, ...own].filter(Boolean).join(" or ");
  return input;
}
