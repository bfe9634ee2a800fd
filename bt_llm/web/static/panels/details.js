// The chosen node, with each time that it has failed in this task.

import { byId, definitions, make, redraw } from "../dom.js";
import { keyOf } from "../paths.js";
import { timedLine } from "./activity.js";

const SHOWN_ATTEMPTS = 10;

export function showDetails(state, page) {
  const node = page.tree.selectedNode;
  byId("details").hidden = !node;
  if (!node) return;
  const entries = [
    ["Why", state.statuses.get(node.id)?.reason, "why"],
    ["Name", node.name],
    ["Does", node.text],
    ...Object.entries(node.args),
    ["Written by", `the ${node.by}`],
    ["Status", state.status(node).replace("recovering", "failed, and recovering")],
  ];
  redraw(byId("details").querySelector("dl"), JSON.stringify(entries), () => definitions(entries));
  // A re-plan makes new nodes, so an earlier attempt is one that did the same, or stood in this place.
  const isAlike = ({ subject, path }) =>
    subject.text === node.text && (node.kind === "do" || keyOf(path) === page.tree.selected);
  const isSoFar = ({ index }) => index >= state.taskAt && index < page.moment;
  const attempts = page.history.failures.filter((each) => isSoFar(each) && isAlike(each)).slice(
    -SHOWN_ATTEMPTS,
  );
  const line = (each) => timedLine(each, each.reason, () => page.visit(each));
  const list =
    () => [make("h3", {}, "Its failures"), make("ol", { class: "lines" }, ...attempts.map(line))];
  redraw(
    byId("attempts"),
    attempts.map(({ index }) => index).join(),
    attempts.length ? list : () => [],
  );
}
