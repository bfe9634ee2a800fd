// The nodes that can be added: ours, and the skills and subtrees of this robot.

import { signOf } from "../canvas/cards.js";
import { byId, filterOf, make, makeButton, redraw } from "../dom.js";
import { KINDS } from "./kinds.js";
import { newNode } from "./nodes.js";

function paletteGroups({ skills, subtrees }) {
  const own = (kind) => ({
    label: kind,
    sign: signOf(kind),
    says: KINDS[kind].says,
    node: newNode(kind),
  });
  const calls = (kind, entries) =>
    Object.entries(entries).map(([label, { description }]) => ({
      label,
      says: description,
      node: newNode(kind, { [kind]: label }),
    }));
  const ours = Object.keys(KINDS).filter((kind) => KINDS[kind].fresh).map(own);
  return {
    "Goals and checks": ours.filter(({ node }) => !node.children.length),
    Skills: calls("do", skills),
    "Controls and decorators": ours.filter(({ node }) => node.children.length),
    Subtrees: calls("subtree", subtrees),
  };
}

export class Palette {
  #groups = {};
  #version = 0;

  constructor(add, wrap) {
    Object.assign(this, { add, wrap });
    byId("palette-filter").oninput = () => this.#show();
    byId("palette-filter").onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      const found = Object.values(this.#found()).flat().filter(({ node }) =>
        !event.shiftKey || node.children.length
      );
      const typed = byId("palette-filter").value.trim().toLowerCase();
      const best = found.find(({ label }) => label === typed) ??
        found.find(({ label }) => label.startsWith(typed)) ?? found[0];
      if (best && typed) this.#use(event.shiftKey ? wrap : add, best.node);
    };
  }

  offer(names) {
    this.#groups = paletteGroups(names);
    this.#version++;
    this.#show();
  }

  #found() {
    const fits = filterOf("palette-filter");
    return Object.fromEntries(
      Object.entries(this.#groups).map(([title, items]) => [
        title,
        items.filter(({ label }) => fits(label)),
      ]),
    );
  }

  #use(act, node) {
    byId("palette-filter").value = "";
    this.#show();
    act(node);
  }

  #show() {
    const item = ({ label, sign, says, node }) => {
      const add = makeButton(
        () => this.#use(this.add, node),
        { title: says, "aria-label": `Add ${label}` },
        sign && `${sign} `,
        label,
      );
      const wrap = node.children.length &&
        makeButton(() => this.#use(this.wrap, node), { "aria-label": `Wrap in ${label}` }, "Wrap");
      return make("div", { class: "row" }, add, wrap);
    };
    const group = (
      [title, items],
    ) => (items.length ? [make("h3", {}, title), ...items.map(item)] : []);
    redraw(
      byId("palette-items"),
      `${this.#version} ${byId("palette-filter").value}`,
      () => Object.entries(this.#found()).flatMap(group),
    );
  }
}
