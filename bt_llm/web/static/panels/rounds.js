// The scores and remarks of a published planner.

import { byId, make, redraw } from "../dom.js";

const SCORES = ["say", "can", "combined"];

function scoreTable({ step, options }) {
  const cell = (option, key) => {
    const max = Math.max(...options.map((each) => each[key])) || 1;
    return make(
      "td",
      {},
      make("meter", { value: option[key] / max, "aria-hidden": true }),
      option[key].toPrecision(2),
    );
  };
  const row = (option) =>
    make(
      "tr",
      {},
      make("th", { scope: "row" }, option.text),
      ...SCORES.map((key) => cell(option, key)),
    );
  const head = make(
    "tr",
    {},
    ...[`Step ${step}`, ...SCORES].map((title) => make("th", { scope: "col" }, title)),
  );
  return make(
    "table",
    { class: "scores" },
    make("thead", {}, head),
    make("tbody", {}, ...options.map(row)),
  );
}

export function showRounds(rounds) {
  const entry = (
    record,
  ) => (record.options
    ? scoreTable(record)
    : make("p", {}, make("b", {}, `The ${record.by}: `), record.text));
  byId("rounds").hidden = !rounds.length;
  redraw(byId("rounds").lastChild, rounds, () => rounds.toReversed().map(entry));
}
