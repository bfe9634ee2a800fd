// What the robot is doing now, and the buttons that start, pause and stop it.

import { byId, dom, make, makeButton, onSubmit, redraw, setText } from "../dom.js";
import { keyOf, nodeAt, pathOf } from "../paths.js";

const STATE_NAMES = {
  lost: "No link",
  ready: "Ready",
  stopped: "Stopped",
  stopping: "Stopping…",
  approval: "Waiting for approval",
  answer: "Waiting for an answer",
  paused: "Paused",
  thinking: "Thinking…",
  running: "Running",
};
// In these, Esc has its usual meaning, and must not end the task.
const HAS_ITS_OWN_ESCAPE = "input[type=search], select, [aria-expanded=true][role=combobox]";

function stateOf({ controls, loss }, head) {
  if (loss || controls.trouble) return "lost";
  if (!controls.busy) return head.outcome ? "stopped" : "ready";
  if (controls.stopping) return "stopping";
  if (controls.question) return controls.question.wants;
  if (controls.paused && head.isTicking) return "paused";
  return head.actions || (head.isTicking && !head.isThinking) ? "running" : "thinking";
}

export class Controls {
  #reached = null; // the breakpoint that has last been shown

  constructor(page) {
    Object.assign(this, { page, link: page.link });
    const { link, tree } = page;
    const start = async (command, fields) =>
      (await link.send(command, fields)) && page.showAfresh();
    onSubmit(
      "task-form",
      () =>
        byId("instruction").value.trim() && start("instruct", { text: byId("instruction").value }),
    );
    byId("again").onclick = () => start("again");
    byId("pause").onclick = () => link.send("pause", { paused: !link.controls.paused });
    byId("step").onclick = async () => (await link.send("step")) && page.goTo(Infinity);
    byId("stop").onclick = () => link.send("stop");
    dom.addEventListener("keydown", ({ key, isComposing, target }) => {
      if (key === "Escape" && !isComposing && !target.matches(HAS_ITS_OWN_ESCAPE)) {
        link.send("stop");
      }
    }, true);
    byId("breakpoint").onchange = () => this.#toggleBreakpoint();
    byId("nodes").addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key === "b" && !ctrlKey && !metaKey && !page.editor.isOpen) this.#toggleBreakpoint();
    });
    for (const [id, succeeds] of [["force-success", true], ["force-failure", false]]) {
      byId(id).onclick = () => link.send("force", { path: pathOf(tree.selected), succeeds });
    }
  }

  show() {
    const {
      busy,
      stopping,
      paused,
      question,
      progress,
      attached,
      feedback = [],
      has_a_tree: hasATree,
    } = this.link.controls;
    this.#showState();
    for (const id of ["plan", "open", "new"]) byId(id).disabled = busy;
    for (const id of ["edit", "again"]) byId(id).disabled = busy || !hasATree;
    for (const id of ["pause", "step"]) byId(id).disabled = !busy || stopping || Boolean(question);
    byId("stop").disabled = !busy;
    Object.assign(byId("resume"), { hidden: !this.page.editor.hasADraft, disabled: busy });
    setText(byId("pause"), paused ? "Continue" : "Pause");
    dom.body.classList.toggle("attached", Boolean(attached));
    setText(byId("feedback"), this.page.isInThePast ? "" : feedback.join("; "));
    this.#showDebugging();
    this.#showQueue();
    this.#showProgress(progress);
  }

  #showState() {
    const { link, page } = this;
    const { busy, question, simulated, reached } = link.controls;
    const state = stateOf(link, page.history.head);
    byId("state").dataset.state = state;
    setText(
      byId("state"),
      state === "paused" && reached ? "Paused at a breakpoint" : STATE_NAMES[state],
    );
    const risk = busy && !question && !simulated ? ", so the robot may be moving unseen" : "";
    const trouble = link.loss
      ? `No link to the engine${risk} (${link.loss}). Trying again…`
      : link.controls.trouble ?? link.trouble;
    byId("trouble").hidden = !trouble;
    setText(byId("trouble"), trouble);
  }

  #hasBreakpoint() {
    return (this.link.controls.breakpoints ?? []).map(keyOf).includes(this.page.tree.selected);
  }

  #toggleBreakpoint() {
    const { selected } = this.page.tree;
    if (selected && !byId("debugging").hidden) {
      this.link.send("breakpoint", { path: pathOf(selected), on: !this.#hasBreakpoint() });
    }
  }

  #showDebugging() {
    const { busy, simulated, reached } = this.link.controls;
    const { tree, history } = this.page;
    if (reached && this.link.isCurrent && String(reached) !== this.#reached) {
      tree.selectSoon(keyOf(reached));
    }
    if (this.link.isCurrent) this.#reached = reached && String(reached);
    // The engine goes by paths, which fit only the tree as it is now.
    const present = tree.selected && nodeAt(history.head.root, pathOf(tree.selected));
    byId("debugging").hidden = !present || Boolean(history.head.proposal?.replaces);
    const look = `${tree.selected} ${this.#hasBreakpoint()}`;
    if (look !== this.shownBreakpoint) byId("breakpoint").checked = this.#hasBreakpoint();
    this.shownBreakpoint = look;
    for (const id of ["force-success", "force-failure"]) {
      byId(id).hidden = !simulated || !busy || this.page.isInThePast;
    }
  }

  #showQueue() {
    const { queue = [], unlisted = 0, current } = this.link.controls;
    const row = ({ id, priority, text, state }) => {
      const button = makeButton(() => this.link.send("cancel", { id }), {
        "aria-label": `Cancel ${text}`,
      }, "Cancel");
      return make(
        "li",
        {},
        button,
        make(id === current ? "b" : "span", {}, ` ${id}: ${text} (${state}, priority ${priority})`),
      );
    };
    const more = unlisted ? [make("li", {}, `and ${unlisted} more`)] : [];
    byId("queue").hidden = !queue.length;
    redraw(
      byId("queue"),
      JSON.stringify([queue, unlisted, current]),
      () => [...queue.map(row), ...more],
    );
  }

  #showProgress(progress) {
    byId("progress").hidden = !progress;
    if (!progress) return;
    const { read, total, seconds_left: left, text } = progress;
    Object.assign(byId("reading"), { hidden: Boolean(text), max: total || 1, value: read });
    setText(
      byId("progress-text"),
      text || `The model reads its prompt: about ${Math.ceil(left)} s left`,
    );
  }
}
