// What the robot asks of the person: an answer, or approval.

import { byId, definitions, dom, make, makeButton, onSubmit, redraw, setText } from "../dom.js";
import { beforeAndAfter } from "../panels/replans.js";

function duration(time) {
  const minutes = Math.round(time / 60);
  if (time < 100) return `${Math.ceil(time)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function forecast({ moved, changed, seconds }) {
  if (!moved) return [["Moves", "Not known, as the gate has seen no end to this tree"]];
  const span = seconds && [...new Set(seconds.map(duration))].join(" to ");
  return [
    ["Moves", moved.join("; ") || "Nothing but itself"],
    ["Leaves changed", changed.join("; ") || "Nothing else"],
    [
      "Takes",
      span
        ? `About ${span}, by the usual times of its steps`
        : "No set time, as it waits for something",
    ],
  ];
}

// The verdict stands beside what was understood, since it says nothing about the person's own words.
function proposalText(proposal) {
  const { tree, replaces, cause, understood, verdict, notes = [] } = proposal;
  const entries = [
    [replaces ? "The model proposes" : "It will", understood],
    [replaces ? "After" : "Why it asks", cause, "warning"],
    ["Beware", notes.join("; "), "warning"],
    ...(replaces ? [] : forecast(proposal)),
    [
      "The gate",
      verdict && `${verdict}. That is for these steps: check that they are what you meant.`,
    ],
  ];
  return [
    make("dl", {}, ...definitions(entries)),
    ...(replaces ? [beforeAndAfter(replaces.root, tree.root)] : []),
  ];
}

export class Questions {
  #shown = null; // the id of the question on the page
  #answered = null;

  constructor(page) {
    Object.assign(this, { page, link: page.link });
    onSubmit(
      "answer-form",
      () => byId("answer").value.trim() && this.#reply("answer", { text: byId("answer").value }),
    );
    const decisions = {
      approve: [true, false],
      "approve-paused": [true, true],
      decline: [false, false],
    };
    for (const [id, [granted, paused]] of Object.entries(decisions)) {
      // The second of two clicks might land on the next question.
      byId(id).onclick = ({ detail }) => detail < 2 && this.#reply("decide", { granted, paused });
    }
  }

  show() {
    const { head } = this.page.history;
    const asked = this.link.isCurrent ? this.link.controls.question : null;
    const question = asked?.wants === "approval" && !head.proposal ? null : asked;
    const hadFocus = Boolean(dom.activeElement.closest(".question"));
    const isNew = (question?.id ?? null) !== this.#shown;
    this.#shown = question?.id ?? null;
    byId("approval").hidden = question?.wants !== "approval";
    byId("answer-form").hidden = question?.wants !== "answer";
    dom.body.classList.toggle("approving", !byId("approval").hidden);
    if (isNew && question) this.#begin(question);
    else if (isNew && hadFocus) byId("summary").focus();
    // Nobody may approve one tree while looking at another.
    for (const id of ["approve", "approve-paused"]) {
      byId(id).disabled = this.page.isInThePast || this.page.editor.isOpen;
    }
    if (question?.wants === "answer") this.#showOptions(head.question);
    if (question?.wants === "approval") {
      redraw(byId("proposal"), question.id, () => proposalText(head.proposal));
    }
  }

  #begin({ wants }) {
    byId("answer").value = "";
    if (wants === "approval") this.page.showAfresh();
    else this.page.goTo(Infinity);
    byId(wants).focus(); // and not the button itself, which a stray Enter would press
  }

  async #reply(command, fields) {
    if (this.#answered === this.#shown) return;
    this.#answered = this.#shown;
    if (!(await this.link.send(command, { id: this.#shown, ...fields }))) this.#answered = null;
  }

  #showOptions({ text, options = [] }) {
    const button = (label, answer) =>
      makeButton(({ detail }) => detail < 2 && this.#reply("answer", { text: answer }), {}, label);
    const buttons = () => [
      ...options.map((option, index) => button(option, String(index + 1))),
      button("No", "no"),
    ];
    setText(byId("asked"), text);
    redraw(byId("options"), this.#shown, options.length ? buttons : () => []);
  }
}
