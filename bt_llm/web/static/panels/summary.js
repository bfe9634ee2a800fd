// The bars above the tree: what was asked and understood, and how it ended.

import { byId, make, redraw, setText } from "../dom.js";

export function showSummary(state, cause, page) {
  const { outcome } = state;
  setText(byId("task"), state.task);
  setText(byId("understood"), state.understood);
  setText(byId("verdict"), state.verdict && `The gate: ${state.verdict}`);
  setText(byId("rules"), state.rules.map((rule) => `keep ${rule}`).join(", "));
  const ending = outcome &&
    [outcome.status, outcome.reason !== state.verdict && outcome.reason].filter(Boolean).join(": ");
  setText(byId("outcome"), ending);
  Object.assign(byId("outcome"), {
    hidden: !outcome,
    disabled: !cause,
    onclick: () => page.explain(cause),
  });
  byId("outcome").dataset.status = outcome?.status ?? "";
  showAftermath(outcome);
}

function showAftermath(outcome) {
  const lists = outcome?.lists ?? [];
  const list = ({ title, lines }) =>
    make(
      "div",
      {},
      make("h2", {}, title),
      make("ul", { "aria-label": title }, ...lines.map((line) => make("li", {}, line))),
    );
  byId("aftermath").hidden = !lists.length;
  redraw(byId("aftermath"), outcome, () => lists.map(list));
}
