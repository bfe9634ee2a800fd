// The tree that is being edited, with undo. It outlasts a reload of the page.
//
// A version has the `root`, the file's other keys as `head`, the `args` to run it with, and the chosen `path`.

import { fromJson, HOLE, toJson } from "./nodes.js";

const MAX_UNDO = 200;

export class Draft {
  now = { head: { version: 1 }, root: HOLE, args: {}, path: [] };
  undoable = [];
  redoable = [];
  #lastField = null;

  constructor() {
    const kept = JSON.parse(sessionStorage.getItem("draft"));
    this.wasOpen = Boolean(kept?.isOpen);
    if (kept) this.now = versionOf(kept.tree, kept.args);
  }

  get tree() {
    return { ...this.now.head, root: toJson(this.now.root) };
  }

  // Typing in one `field` is one step to undo.
  change(changes, field = null) {
    if (!field || field !== this.#lastField) {
      this.undoable = [...this.undoable.slice(-MAX_UNDO), this.now];
    }
    [this.now, this.redoable, this.#lastField] = [{ ...this.now, ...changes }, [], field];
  }

  choose(path) {
    this.now = { ...this.now, path };
  }

  load(tree, args = {}) {
    this.change(versionOf(tree, args));
  }

  undo() {
    this.#travel(this.undoable, this.redoable);
  }

  redo() {
    this.#travel(this.redoable, this.undoable);
  }

  keep(isOpen) {
    sessionStorage.setItem(
      "draft",
      JSON.stringify({ tree: this.tree, args: this.now.args, isOpen }),
    );
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.now);
    [this.now, this.#lastField] = [from.pop(), null];
  }
}

function versionOf({ root, ...head }, args) {
  return { head, root: fromJson(root), args, path: [] };
}
