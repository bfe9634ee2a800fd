// Completion in a field for a condition, from the domain's names and the things that fit.

import { make } from "../dom.js";

const SHOWN_COMPLETIONS = 50;
const AFTER_A_FACT = ["and ", "or ", "for "];
const BEFORE_A_FACT = ["not ", "any(", "all(", "count(", "known("];

const spelt = (name) => (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : JSON.stringify(name));

// Returns the call that is open at the end of the text, with the index of the argument there.
function openCall(text) {
  const calls = [];
  for (const [token, name] of text.matchAll(/"[^"]*"|'[^']*'|([\p{L}\p{N}_]*)\(|[),]/gu)) {
    if (token.endsWith("(")) calls.push({ name, index: 0 });
    else if (token === ")") calls.pop();
    else if (token === "," && calls.length) calls.at(-1).index++;
  }
  return calls.at(-1);
}

// Returns what may follow `before`, each as its label and the text to put in.
function candidates(before, whole, { predicates, readings, members, variables }) {
  const known = { ...predicates, ...readings };
  const call = openCall(before);
  if (call && Object.hasOwn(known, call.name)) {
    const kinds = Object.values(known[call.name].params);
    const bound = [...whole.matchAll(/\bfor (\w+) in/g)].map(([, name]) => name);
    const names = [
      ...Object.keys(variables),
      ...bound,
      ...(members[kinds[call.index]] ?? []).map(spelt),
    ];
    return names.map((name) => [name, name + (call.index < kinds.length - 1 ? ", " : ")")]);
  }
  if (/\bin $/.test(before)) return Object.keys(members).map((kind) => [kind, spelt(kind)]);
  if (/\bfor (\w+ )?$|[<>=]\s*$/.test(before)) return [];
  if (/[)\d]\s*$/.test(before)) {
    return before.endsWith(" ") ? AFTER_A_FACT.map((word) => [word, word]) : [];
  }
  const fact = (
    [name, { params }],
  ) => [
    `${name}(${Object.keys(params).join(", ")})`,
    Object.keys(params).length ? `${name}(` : `${name}()`,
  ];
  return [...Object.entries(known).map(fact), ...BEFORE_A_FACT.map((word) => [word, word])];
}

// `names` returns the palette, with the `variables` that the condition may use.
export function completeConditions(input, names) {
  const list = make("ul", { class: "completions", role: "listbox", id: `${input.id}-completions` });
  let [offers, chosen, start] = [[], -1, 0];
  Object.assign(input, {
    role: "combobox",
    ariaAutoComplete: "list",
    ariaExpanded: false,
    autocomplete: "off",
    spellcheck: false,
  });
  input.setAttribute("aria-controls", list.id);

  function show() {
    const { offsetLeft: left, offsetWidth: width } = input;
    const bottom = input.offsetTop + input.offsetHeight;
    const option = ([label], index) => {
      const element = make("li", {
        role: "option",
        id: `${list.id}-${index}`,
        "aria-selected": index === chosen,
      }, label);
      element.onmousedown = (event) => {
        event.preventDefault();
        accept(index);
      };
      return element;
    };
    list.replaceChildren(...offers.map(option));
    Object.assign(list.style, {
      left: `${left}px`,
      top: `${bottom + 2}px`,
      minWidth: `${width}px`,
    });
    input.ariaExpanded = offers.length > 0;
    input.setAttribute("aria-activedescendant", list.children[chosen]?.id ?? "");
    offers.length ? input.after(list) : list.remove();
    list.children[chosen]?.scrollIntoView({ block: "nearest" });
  }

  function close() {
    offers = [];
    show();
  }

  function offer() {
    const before = input.value.slice(0, input.selectionStart);
    const [typed] = before.match(/[\p{L}\p{N}_]*$/u);
    const all = names()
      ? candidates(before.slice(0, start = before.length - typed.length), input.value, names())
      : [];
    const begins = ([label]) =>
      label.replace(/^"/, "").toLowerCase().startsWith(typed.toLowerCase());
    [offers, chosen] = [all.filter(begins).slice(0, SHOWN_COMPLETIONS), typed ? 0 : -1];
    show();
  }

  function accept(index) {
    const text = offers[index][1];
    const [after] = input.value.slice(input.selectionStart).match(/^[\p{L}\p{N}_]*/u);
    const end = input.selectionStart + after.length;
    const [mark] = text.match(/(, |[()])?$/);
    // Where the comma or the parenthesis is there already, it is not written twice.
    input.setRangeText(
      text,
      start,
      mark && input.value.startsWith(mark, end) ? end + mark.length : end,
      "end",
    );
    input.dispatchEvent(new Event("input"));
  }

  input.addEventListener("input", offer);
  input.addEventListener("blur", close);
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && !offers.length) offer();
    else if (step) {
      chosen = (Math.max(chosen, step < 0 ? 0 : -1) + step + offers.length) % offers.length;
      show();
    } else if (["Enter", "Tab"].includes(event.key) && offers[chosen] && !event.shiftKey) {
      accept(chosen);
    } else if (event.key === "Escape" && offers.length) close();
    else return;
    event.preventDefault();
    event.stopPropagation();
  });
}
