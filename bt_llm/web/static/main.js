// The page shows one moment of the history, the latest or an earlier one, or else the editor.

import { TreeView } from "./canvas/view.js";
import { byId, dom } from "./dom.js";
import { Editor } from "./editor/editor.js";
import { RunHistory } from "./history.js";
import { Controls } from "./live/controls.js";
import { Link } from "./live/link.js";
import { Questions } from "./live/questions.js";
import { SimulatorPanel } from "./live/simulator.js";
import { showActivity } from "./panels/activity.js";
import { showBelief } from "./panels/belief.js";
import { showDetails } from "./panels/details.js";
import { showLog } from "./panels/log.js";
import { showReplans } from "./panels/replans.js";
import { showRounds } from "./panels/rounds.js";
import { showSummary } from "./panels/summary.js";
import { listenToTabs, openTab } from "./panels/tabs.js";
import { listenToTimeline, showTimeline } from "./panels/timeline.js";
import { keyOf } from "./paths.js";

class Page {
  history = new RunHistory();
  #cursor = null; // an earlier moment, or null to keep up with the latest
  #isDrawDue = false;
  #latestTask = null; // the record with which it began
  #liveParts = [];

  constructor(recorded) {
    this.tree = new TreeView(() => this.drawSoon());
    dom.body.classList.toggle("replay", Boolean(recorded));
    if (recorded) { for (const record of recorded) this.history.add(record); }
    else {
      this.link = new Link(this.history, () => this.drawSoon());
      this.editor = new Editor(this);
      this.#liveParts = [new Controls(this), new Questions(this), new SimulatorPanel(this)];
    }
    listenToTabs(() => this.drawSoon());
    listenToTimeline(this);
    for (const id of ["log-filter", "log-status", "log-node", "world-filter"]) {
      byId(id).oninput = () => this.drawSoon();
    }
    // On a large tree the next key may come before the next frame, and must not meet the old view.
    for (const type of ["keydown", "click", "input", "change"]) {
      globalThis.addEventListener(type, () => this.#drawIfDue());
    }
    this.#draw();
  }

  get moment() {
    return Math.max(this.#cursor ?? this.history.end, this.history.first);
  }

  get isInThePast() {
    return this.#cursor !== null;
  }

  goTo(moment) {
    this.#cursor = moment >= this.history.end ? null : moment;
    this.drawSoon();
  }

  // Goes to the node and the moment of a status record.
  visit({ batch, path }) {
    this.goTo(batch.moment);
    this.tree.selectSoon(keyOf(path));
  }

  explain(failure) {
    this.visit(failure);
    openTab("run-tab");
  }

  // Shows the present as if the page had just been opened.
  showAfresh() {
    this.editor?.leave();
    this.tree.reset();
    this.goTo(Infinity);
  }

  drawSoon() {
    if (!this.#isDrawDue) globalThis.requestAnimationFrame(() => this.#drawIfDue());
    this.#isDrawDue = true;
  }

  #drawIfDue() {
    if (this.#isDrawDue) this.#draw();
  }

  #draw() {
    if (
      this.#latestTask !== this.history.head.taskAt && !this.isInThePast && !this.editor?.isOpen
    ) this.tree.reset();
    this.#latestTask = this.history.head.taskAt;
    for (const part of this.#liveParts) part.show();
    if (this.editor?.isOpen) this.editor.show();
    else this.#drawRun();
    this.#isDrawDue = false;
  }

  #drawRun() {
    const { history, moment, tree } = this;
    const state = history.stateAt(moment);
    showSummary(state, history.causeOf(state, moment), this);
    showTimeline(this);
    // A replacement that waits for approval is shown alone, as that is what would be approved.
    const isReplacing = Boolean(state.proposal?.replaces);
    const breakpoints = isReplacing ? [] : (this.link?.controls.breakpoints ?? []).map(keyOf);
    tree.show({
      root: isReplacing ? state.proposal.tree.root : state.root,
      status: (node) => state.status(node),
      breakpoints,
    });
    showDetails(state, this);
    showRounds(state.rounds);
    showReplans(history, state, moment);
    showActivity(history, moment);
    showLog(this);
    showBelief(state);
  }
}

globalThis.page = new Page(JSON.parse(byId("recorded").textContent));
