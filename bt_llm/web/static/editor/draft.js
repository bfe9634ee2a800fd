// The tree that is being edited, with undo. It outlasts a reload of the page.
//
// A version has the `root`, the file's other keys as `head`, the `args` to run it with, and the chosen `path`.

import { fromJson, HOLE, toJson } from "./nodes.js";

const MAX_UNDO = 200;
const KEPT_UNDO = 10; // over a reload

export class Draft {
  now = { head: { version: 1 }, root: HOLE, args: {}, path: [] };
  undoable = [];
  redoable = [];
  #lastField = null;

  constructor() {
    const kept = JSON.parse(sessionStorage.getItem("draft"));
    this.wasOpen = Boolean(kept?.isOpen);
    this.undoable = (kept?.versions ?? []).map(({ tree, args }) => versionOf(tree, args));
    this.now = this.undoable.pop() ?? this.now;
  }

  get tree() {
    return treeOf(this.now);
  }

  get isEmpty() {
    return this.now.root.kind === "hole";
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
    const latest = [...this.undoable.slice(-KEPT_UNDO), this.now];
    const versions = latest.map((each) => ({ tree: treeOf(each), args: each.args }));
    try {
      sessionStorage.setItem("draft", JSON.stringify({ versions, isOpen }));
    } catch { // the browser's quota
      sessionStorage.setItem("draft", JSON.stringify({ versions: versions.slice(-1), isOpen }));
    }
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.now);
    [this.now, this.#lastField] = [from.pop(), null];
  }
}

function treeOf({ head, root }) {
  return { ...head, root: toJson(root) };
}

function versionOf({ root, ...head }, args) {
  return { head, root: fromJson(root), args, path: [] };
}
