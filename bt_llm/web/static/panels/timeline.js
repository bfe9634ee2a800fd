// The timeline with its marks, and the sign that the page shows the past.

import { byId, dom, make, makeButton, MARKS, redraw, seconds, setText } from "../dom.js";

const MARK_SLOTS = 100; // along the track, each with at most one mark of a kind

// It stops just before an action ends, and before what the robot learns by that.
function nextAction({ history, moment }, direction) {
  const isEnd = (record) => record?.kind === "action" && record.status !== "running";
  const isStop = (at) =>
    history.at(at).kind === "belief"
      ? isEnd(history.at(at + 1))
      : isEnd(history.at(at)) && history.at(at - 1).kind !== "belief";
  let next = moment + direction;
  while (next > history.first && next < history.end && !isStop(next)) next += direction;
  return next;
}

export function listenToTimeline(page) {
  byId("timeline").oninput = ({ target }) => page.goTo(target.valueAsNumber);
  byId("back").onclick = () => page.goTo(nextAction(page, -1));
  byId("forward").onclick = () => page.goTo(nextAction(page, 1));
  byId("latest").onclick = byId("now").onclick = () => page.goTo(Infinity);
}

function timelineMarks(page) {
  const { first, end, failures, replans, sessions } = page.history;
  const share = (index) => (index + 1 - first) / (end - first);
  const thinned = (
    entries,
  ) => [
    ...new Map(entries.map((each) => [Math.round(MARK_SLOTS * share(each.index)), each])).values(),
  ];
  const button = (status, label, onClick) =>
    makeButton(
      onClick,
      { class: "link", "data-status": status, title: label, "aria-label": label },
      MARKS[status],
    );
  const failure = (each) =>
    button(
      "failure",
      `${each.subject.text} at ${seconds(each.time)}: ${each.reason}`,
      () => page.explain(each),
    );
  const replan = ({ index, time }) =>
    button("recovering", `Re-plan at ${seconds(time)}`, () => page.goTo(index + 1));
  const session = () => make("span", { "data-status": "halted" }, MARKS.halted);
  const kinds = [[sessions, session], [replans, replan], [
    failures.filter(({ isAMishap }) => isAMishap),
    failure,
  ]];
  return kinds.flatMap(([entries, draw]) =>
    thinned(entries).map((each) => {
      const element = draw(each);
      element.style.left = `${100 * share(each.index)}%`;
      return element;
    })
  );
}

export function showTimeline(page) {
  const { history, moment, isInThePast } = page;
  const time = seconds(history.at(Math.max(moment - 1, history.first))?.time ?? 0);
  redraw(byId("marks"), history.end, () => timelineMarks(page));
  Object.assign(byId("timeline"), {
    min: history.first,
    max: history.end,
    value: moment,
    ariaValueText: time,
  });
  setText(byId("time"), time);
  byId("latest").disabled = !isInThePast;
  byId("past").hidden = !isInThePast;
  dom.body.classList.toggle("in-the-past", isInThePast);
  const lost = moment === history.first && moment > 0 ? " The page keeps nothing earlier." : "";
  setText(byId("past").firstChild, `You are looking at the past, at ${time}.${lost}`);
  setText(byId("now"), page.link ? "Back to now" : "Back to the end");
}
