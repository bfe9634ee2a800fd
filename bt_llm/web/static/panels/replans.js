// Each re-plan of the task: its cause, the steps before and after, and the talk with the model.

import { byId, make, MARKS, redraw, seconds, setText } from "../dom.js";

const SHOWN_REPLANS = 5;

// The steps of a node without the sequences and subgoals between, which the tree itself shows.
function outline(node, statuses = new Map()) {
  const isPlain = (each) =>
    each.by === "engine" && each.children.length && ["sequence", "achieve"].includes(each.kind);
  const steps = (each) =>
    each.children.flatMap((child) => (isPlain(child) ? steps(child) : [child]));
  const item = (each) => {
    const status = statuses.get(each.id) ?? "idle";
    const shown = status === "recovering" ? "failure" : status;
    const mark = make("span", {
      class: "mark",
      "data-status": shown,
      role: "img",
      "aria-label": shown,
    }, MARKS[shown]);
    return make(
      "li",
      {},
      mark,
      each.text,
      each.children.length && make("ul", {}, ...steps(each).map(item)),
    );
  };
  return make("ul", {}, item(node));
}

export function beforeAndAfter(before, after, statuses) {
  const column = (title, content) => make("div", {}, make("h3", {}, title), content);
  const next = after ? outline(after) : "No new steps.";
  return make(
    "div",
    { class: "change" },
    column("Before", outline(before, statuses)),
    column("After", next),
  );
}

function exchange(record) {
  const part = (title, text) =>
    make("details", {}, make("summary", {}, title), make("pre", { tabindex: 0 }, text));
  if (record.kind === "model_reply") return [part("The model's reply", record.text)];
  if (record.kind === "rejected") return [part("Why the gate sent it back", record.reason)];
  const earlier = record.messages.slice(0, -1).map(({ role, content }) => `[${role}]\n${content}`);
  const request = part("The request to the model", record.messages.at(-1)?.content);
  request.append(part("The messages before it", earlier.join("\n\n")));
  return [request];
}

export function showReplans(history, { taskAt }, moment) {
  const own = history.replans.filter(({ index }) => index >= taskAt && index < moment);
  const [total, shown] = [own.length, own.slice(-SHOWN_REPLANS).reverse()];
  const card = ({ by, time, cause, before, after, statuses, talk }) => {
    const lead = make(
      "p",
      {},
      make("b", {}, `↻ By the ${by}, at ${seconds(time)}`),
      `, after ${cause}`,
    );
    return make(
      "div",
      { class: "replan" },
      lead,
      beforeAndAfter(before, after, statuses),
      ...talk.flatMap(exchange),
    );
  };
  byId("replans").hidden = !total;
  setText(
    byId("replans").firstChild,
    total > SHOWN_REPLANS ? `The last ${SHOWN_REPLANS} of ${total} re-plans` : "Re-plans",
  );
  redraw(
    byId("replans").lastChild,
    `${shown[0]?.index} ${total} ${shown[0]?.after?.id}`,
    () => shown.map(card),
  );
}
