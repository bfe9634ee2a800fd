// The last few things that happened, in words.

import { byId, make, makeButton, seconds } from "../dom.js";

const SHOWN_LINES = 10;

export function timedLine({ time, status = "" }, text, onClick) {
  const content = [make("time", {}, seconds(time)), make("span", {}, text)];
  const line = onClick
    ? makeButton(onClick, { class: "link" }, ...content)
    : make("p", {}, ...content);
  return make("li", { "data-status": status }, line);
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

export function showActivity(history, moment) {
  const lines = [];
  for (let index = moment - 1; index >= history.first && lines.length < SHOWN_LINES; index--) {
    const text = activityLine(history.at(index));
    if (text) lines.push(timedLine(history.at(index), text));
  }
  byId("activity").replaceChildren(...lines);
}
