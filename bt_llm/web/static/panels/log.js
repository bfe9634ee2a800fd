// Each change of a node's status, the latest first. Pressing one goes to its node and its moment.

import { byId, filterOf, make, MARKS, redraw } from "../dom.js";
import { keyOf } from "../paths.js";
import { timedLine } from "./activity.js";

const SHOWN_TRANSITIONS = 200;

function transitions({ history, tree }) {
  const [fits, statuses, found] = [filterOf("log-filter"), byId("log-status").value, []];
  for (
    let index = history.end - 1;
    index >= history.first && found.length <= SHOWN_TRANSITIONS;
    index--
  ) {
    const record = history.at(index);
    const { subject, status, reason, path } = record;
    if (!subject || status === "idle" || (statuses && !statuses.includes(status))) continue;
    if (byId("log-node").checked && keyOf(path) !== tree.selected) continue;
    const text = `${MARKS[status]} ${
      [subject.name, subject.text, status, reason].filter(Boolean).join(": ")
    }`;
    if (fits(text)) found.push({ record, text });
  }
  return found;
}

export function showLog(page) {
  if (byId("log-tab").hidden) return;
  const found = transitions(page);
  const line = ({ record, text }) =>
    Object.assign(timedLine(record, text, () => page.visit(record)), { record });
  const more = found.length > SHOWN_TRANSITIONS
    ? [make("li", {}, "There are earlier ones; filter them.")]
    : [];
  const lines = () => [...found.slice(0, SHOWN_TRANSITIONS).map(line), ...more];
  redraw(byId("log"), found.map(({ record }) => record.index).join(), lines);
  for (const each of byId("log").children) {
    const isHere = each.record?.batch.moment === page.moment &&
      keyOf(each.record.path) === page.tree.selected;
    each.ariaCurrent = isHere || null;
  }
}
