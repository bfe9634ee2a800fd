// What stands beside the tree. Each function draws one panel for one moment of the run.

const SHOWN_REPLANS = 5;
const SHOWN_LINES = 10;
const SCORES = ["say", "can", "combined"];

function showSummary(state) {
  const { outcome } = state;
  setText(byId("task"), state.task);
  setText(byId("verdict"), state.verdict && `The gate: ${state.verdict}`);
  setText(byId("rules"), state.rules.map((rule) => `keep ${rule}`).join(", "));
  const ending = outcome && [outcome.status, outcome.reason !== state.verdict && outcome.reason].filter(Boolean).join(": ");
  setText(byId("outcome"), state.isThinking ? "The model is thinking…" : ending);
  byId("outcome").dataset.status = outcome?.status ?? "";
  showAftermath(outcome);
}

function showAftermath(outcome) {
  const lists = outcome?.lists ?? [];
  const list = ({ title, lines }) =>
    make("div", {}, make("h2", {}, title), make("ul", { "aria-label": title }, ...lines.map((line) => make("li", {}, line))));
  byId("aftermath").hidden = !lists.length;
  redraw(byId("aftermath"), outcome, () => lists.map(list));
}

function showDetails(node, state) {
  byId("details").hidden = !node;
  if (!node) return;
  const entries = [
    ["Name", node.name],
    ["Does", node.text],
    ...Object.entries(node.args),
    ["Written by", `the ${node.by}`],
    ["Status", state.status(node)],
    ["Why", state.statuses.get(node.id)?.reason],
  ].filter(([, value]) => value);
  const lines = () => entries.flatMap(([term, value]) => [make("dt", {}, term), make("dd", {}, value)]);
  redraw(byId("details").lastChild, JSON.stringify(entries), lines);
}

// The steps of a node without the sequences and subgoals between, which the tree itself shows.
function outline(node, statuses = new Map()) {
  const isPlain = (each) => each.by === "engine" && each.children.length && ["sequence", "achieve"].includes(each.kind);
  const steps = (each) => each.children.flatMap((child) => (isPlain(child) ? steps(child) : [child]));
  const item = (each) => {
    const status = statuses.get(each.id) ?? "idle";
    const shown = status === "recovering" ? "failure" : status;
    const mark = make("span", { class: "mark", "data-status": shown, role: "img", "aria-label": shown }, MARKS[shown]);
    return make("li", {}, mark, each.text, each.children.length && make("ul", {}, ...steps(each).map(item)));
  };
  return make("ul", {}, item(node));
}

function beforeAndAfter(before, after, statuses) {
  const column = (title, content) => make("div", {}, make("h3", {}, title), content);
  const next = after ? outline(after) : "No new steps.";
  return make("div", { class: "change" }, column("Before", outline(before, statuses)), column("After", next));
}

function exchange(record) {
  const part = (title, text) => make("details", {}, make("summary", {}, title), make("pre", { tabindex: 0 }, text));
  if (record.kind === "model_reply") return [part("The model's reply", record.text)];
  if (record.kind === "rejected") return [part("Why the gate sent it back", record.reason)];
  const earlier = record.messages.slice(0, -1).map(({ role, content }) => `[${role}]\n${content}`);
  const request = part("The request to the model", record.messages.at(-1)?.content);
  request.append(part("The messages before it", earlier.join("\n\n")));
  return [request];
}

function showReplans(history, count) {
  const total = history.replans.findLastIndex((replan) => replan.index < count) + 1;
  const shown = history.replans.slice(Math.max(0, total - SHOWN_REPLANS), total).reverse();
  const card = ({ by, time, cause, before, after, statuses, talk }) => {
    const lead = make("p", {}, make("b", {}, `↻ By the ${by}, at ${seconds(time)}`), `, after ${cause}`);
    return make("div", { class: "replan" }, lead, beforeAndAfter(before, after, statuses), ...talk.flatMap(exchange));
  };
  byId("replans").hidden = !total;
  setText(byId("replans").firstChild, total > SHOWN_REPLANS ? `The last ${SHOWN_REPLANS} of ${total} re-plans` : "Re-plans");
  redraw(byId("replans").lastChild, `${total} ${shown[0]?.after?.id}`, () => shown.map(card));
}

function scoreTable({ step, options }) {
  const cell = (option, key) => {
    const max = Math.max(...options.map((each) => each[key])) || 1;
    return make("td", {}, make("meter", { value: option[key] / max, "aria-hidden": true }), option[key].toPrecision(2));
  };
  const row = (option) => make("tr", {}, make("th", { scope: "row" }, option.text), ...SCORES.map((key) => cell(option, key)));
  const head = make("tr", {}, ...[`Step ${step}`, ...SCORES].map((title) => make("th", { scope: "col" }, title)));
  return make("table", { class: "scores" }, make("thead", {}, head), make("tbody", {}, ...options.map(row)));
}

function showRounds(rounds) {
  const entry = (record) => (record.options ? scoreTable(record) : make("p", {}, make("b", {}, `The ${record.by}: `), record.text));
  byId("rounds").hidden = !rounds.length;
  redraw(byId("rounds").lastChild, rounds, () => rounds.toReversed().map(entry));
}

function sortFacts({ scene, facts }) {
  const places = new Map(scene.places.map((name) => [name, []]));
  const world = { places, notes: new Map(), held: [], lost: new Set(), others: [], here: null };
  for (const { predicate, things, value } of facts.values()) {
    const [thing, place] = things;
    const isPlacing = things.length === 2 && places.has(place) && (value === true || value === null);
    if (isPlacing) value ? places.get(place).push(thing) : world.lost.add(thing);
    else if (scene.own.includes(predicate) && value === true) places.has(thing) ? (world.here = thing) : world.held.push(thing);
    else if (value?.frame || (value === null && predicate === "pose")) continue;
    else if (things.length === 1 && !scene.own.includes(predicate)) {
      const note = value === true ? predicate : value === null ? `${predicate}?` : `${predicate} ${value}`;
      world.notes.set(thing, [...(world.notes.get(thing) ?? []), note]);
    } else world.others.push(`${predicate}(${things.join(", ")})${value === true ? "" : value === null ? "?" : ` = ${value}`}`);
  }
  return world;
}

function worldCards(state) {
  const { places, notes, held, lost, others, here } = sortFacts(state);
  const named = (thing) => (notes.has(thing) ? `${thing} (${notes.get(thing).join(", ")})` : thing);
  const chips = (texts) => texts.map((text) => make("span", { class: "chip" }, text));
  const card = (style, title, ...content) => make("div", { class: `place ${style}` }, make("b", {}, title), ...content);
  const robot = make("span", { class: "chip robot" }, `robot${held.length ? ` with ${held.map(named).join(", ")}` : ""}`);
  const shown = new Set([...places.keys(), ...[...places.values()].flat(), ...held, ...lost]);
  const rest = [...others, ...[...notes.keys()].filter((thing) => !shown.has(thing)).map(named)];
  return [
    ...[...places].map(([place, things]) =>
      card(place === here ? "here" : "", named(place), place === here && robot, ...chips(things.sort().map(named))),
    ),
    (lost.size || here === null) && card("wide unknown", "Whereabouts unknown", here === null && robot, ...chips([...lost].map(named))),
    rest.length && card("wide", "Also", ...chips(rest)),
  ].filter(Boolean);
}

function showWorld(state) {
  redraw(byId("world"), state.worldAt, () => worldCards(state));
}

function activityLine(record) {
  return {
    action: () => record.status !== "running" && `${record.text}: ${record.code ?? record.status}`,
    notice: () => record.text,
    planned: () => record.restatement && `The model's restatement: ${record.restatement}`,
    understood: () => `Understood: ${record.text}`,
    rejected: () => `The gate sent a reply back: ${record.reason}`,
    question: () => `The robot asks: ${record.text}`,
    things: () => `New things: ${Object.keys(record.things).join(", ")}`,
    undone: () => `Left undone: ${record.what}: ${record.reason}`,
    replanned: () => `The ${record.by} re-planned.`,
    result: () => `The run ended: ${record.status}`,
    appended: () => "A later session was added to the log.",
  }[record.kind]?.();
}

function showActivity(records, count) {
  const lines = [];
  for (let index = count - 1; index >= 0 && lines.length < SHOWN_LINES; index--) {
    const [record, text] = [records[index], activityLine(records[index])];
    if (text) lines.push(make("li", { "data-status": record.status ?? "" }, make("time", {}, seconds(record.time)), text));
  }
  byId("activity").replaceChildren(...lines);
}

function showMarks(history) {
  const total = history.records.length;
  const marks = new Map(); // at most one for each half percent of the track
  const add = (index, status) => marks.set(Math.round((200 * (index + 1)) / total) / 2, status);
  const mark = ([percent, status]) => {
    const element = make("span", { "data-status": status }, MARKS[status]);
    element.style.left = `${percent}%`;
    return element;
  };
  redraw(byId("marks"), total, () => {
    for (const index of history.sessions) add(index - 1, "halted");
    for (const index of history.failures) add(index, "failure");
    for (const { index } of history.replans) add(index, "recovering");
    return [...marks].map(mark);
  });
}
