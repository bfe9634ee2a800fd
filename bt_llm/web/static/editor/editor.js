// The editor: it joins the draft, the palette, the forms and the gate's review to the canvas.

import { byId, dom, onSubmit, redraw, setText } from "../dom.js";
import { keyOf, nodeAt, pathOf, walk } from "../paths.js";
import { Draft } from "./draft.js";
import { download, upload } from "./files.js";
import { nodeForm, treeForm } from "./forms.js";
import { describe, roleOf } from "./kinds.js";
import { added, findPath, HOLE, moved, removed, unwrapped, wrapped } from "./nodes.js";
import { Palette } from "./palette.js";
import { Review } from "./review.js";

let drawnNodes = 0;

// The ids are negative, so that none is that of a node in the history.
function drawable(node, role) {
  const { name, by = "person", reactive } = node.fields;
  const children = node.children.map((child, index) => drawable(child, roleOf(node, index)));
  return {
    id: -++drawnNodes,
    kind: node.kind,
    text: describe(node),
    name,
    by,
    reactive,
    role,
    children,
  };
}

export class Editor {
  isOpen = false;
  #draft = new Draft();
  #names = null; // the engine's palette
  #drawn = { of: null, root: null };
  #foreign = null; // the drawing of XML that cannot be converted, and so cannot be edited
  #formVersion = 0;
  #focusNext = null; // once the page has been drawn
  #clipboard = null;
  #wasBusy = false;

  constructor(page) {
    Object.assign(this, { page, link: page.link });
    this.review = new Review(this.link, this.#draft, () => page.drawSoon());
    this.palette = new Palette(
      (node) => this.#apply(added, node, "form"),
      (node) => this.#apply(wrapped, node, "form"),
    );
    this.#listenToFiles();
    this.#listenToEdits();
    if (this.#draft.wasOpen) this.#open();
  }

  leave() {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.#draft.keep(false);
    dom.body.classList.remove("editing", "foreign");
    this.link.complain(null);
  }

  get hasADraft() {
    return !this.isOpen && !this.#draft.isEmpty;
  }

  show() {
    const [draft, { tree }] = [this.#draft, this.page];
    byId("past").hidden = true;
    dom.body.classList.remove("in-the-past");
    dom.body.classList.toggle("foreign", Boolean(this.#foreign));
    if (this.#foreign) return tree.show({ root: this.#foreign, status: () => "idle" });
    if (tree.selected && nodeAt(draft.now.root, pathOf(tree.selected))) {
      draft.choose(pathOf(tree.selected));
    }
    // A busy engine gives no verdict, and a task may change what the robot believes.
    const { busy } = this.link.controls;
    if (this.#wasBusy && !busy) this.review.renew();
    this.#wasBusy = busy;
    if (this.#drawn.of !== draft.now.root) {
      this.#drawn = { of: draft.now.root, root: drawable(draft.now.root) };
    }
    const { root } = this.#drawn;
    const atFault = this.review.fault && nodeAt(root, this.review.fault);
    tree.show({
      root,
      status: (node) => (node === atFault && node.kind !== "hole" ? "failure" : "idle"),
    });
    this.#showForms();
    this.#showButtons();
  }

  #showForms() {
    const [draft, edit] = [this.#draft, (changes, field) => this.#change(changes, field)];
    const focused = dom.activeElement.id;
    const hadFocus = byId("node-form").contains(dom.activeElement);
    setText(
      byId("node-title"),
      nodeAt(draft.now.root, draft.now.path).kind.replace("hole", "An empty place"),
    );
    redraw(
      byId("node-form"),
      `${this.#formVersion} ${draft.now.path}`,
      () => nodeForm(draft, this.#names, edit),
    );
    redraw(byId("tree-form"), this.#formVersion, () => treeForm(draft, this.#names, edit));
    const inputs = [...byId("node-form").elements];
    const needed = inputs.slice(0, -1).find((
      each,
    ) => (each.matches("select") ? !each.selectedIndex : each.type !== "checkbox"));
    if (this.#focusNext === "form" && needed) needed.focus();
    else if (this.#focusNext === "first field") inputs[0]?.focus();
    else if (focused === "add-rule" && dom.activeElement === dom.body) {
      [...byId("tree-form").querySelectorAll("[role=combobox]")].at(-1).focus();
    } else if (dom.activeElement === dom.body) {
      (hadFocus ? inputs[0] : focused && byId(focused))?.focus?.();
    }
    this.#focusNext = null;
  }

  #showButtons() {
    const { now: { root, path }, undoable, redoable } = this.#draft;
    const { busy } = this.link.controls;
    const isHole = nodeAt(root, path).kind === "hole";
    const enabled = {
      "run-draft": this.review.mayRun && !busy,
      amend: !busy,
      undo: undoable.length,
      redo: redoable.length,
      "move-up": moved(root, path, -1),
      "move-down": moved(root, path, 1),
      cut: !isHole,
      copy: !isHole,
      paste: this.#clipboard,
      unwrap: unwrapped(root, path),
      delete: removed(root, path),
    };
    for (const [id, is] of Object.entries(enabled)) byId(id).disabled = !is;
  }

  async #open(load) {
    const names = await this.link.send("palette");
    if (!names) return;
    [this.#names, this.isOpen, this.#foreign] = [names, true, null];
    dom.body.classList.add("editing");
    this.palette.offer(names);
    const isReplacing = load && !this.#draft.isEmpty;
    load?.();
    setText(byId("draft-hint"), isReplacing ? "Undo brings back the draft before this one." : "");
    this.page.tree.reset();
    this.#afterChange(true, true);
  }

  #change(changes, field) {
    this.#draft.change(changes, field);
    setText(byId("draft-hint"), "");
    this.#afterChange(!field, false);
  }

  #afterChange(needsNewForms, takesFocus) {
    if (needsNewForms) this.#formVersion++;
    this.#draft.keep(true);
    this.link.complain(null);
    this.review.renew();
    this.page.tree.selectSoon(keyOf(this.#draft.now.path), { takesFocus });
  }

  // `edit` is one of those in nodes.js.
  #apply(edit, argument, focusNext = null) {
    const { selected } = this.page.tree;
    const { root, path } = this.#draft.now;
    const changes = edit(root, selected ? pathOf(selected) : path, argument);
    if (!changes) return;
    this.#draft.change(changes);
    this.#focusNext = focusNext;
    this.#afterChange(true, true);
  }

  #travel(direction) {
    this.#draft[direction]();
    this.#afterChange(true, byId("nodes").contains(dom.activeElement));
  }

  async #save(format) {
    if (findPath(this.#draft.now.root, ({ kind }) => kind === "hole")) {
      return this.link.complain("Fill each empty place, or delete it, before you save.");
    }
    const caveats = await download(this.link, this.#draft.tree, format);
    setText(byId("draft-hint"), caveats.length ? `In this export, ${caveats.join(" ")}` : "");
  }

  async #openFile(file) {
    const reply = await upload(this.link, file);
    if (!reply) return;
    await this.#open(reply.tree && (() => this.#draft.load(reply.tree)));
    this.#foreign = reply.drawing ?? null;
    for (const node of this.#foreign ? walk(this.#foreign) : []) node.id = -++drawnNodes;
    this.link.complain(reply.problem ?? (reply.notes.join(" ") || null));
  }

  #listenToFiles() {
    const [draft, { link, page }] = [this.#draft, this];
    byId("new").onclick = () => {
      byId("file-name").value = "tree";
      this.#open(() => draft.change({ head: { version: 1 }, root: HOLE, args: {}, path: [] }));
    };
    byId("resume").onclick = () => this.#open();
    byId("edit").onclick = async () => {
      const source = await link.send("source");
      if (source) this.#open(() => draft.load(source.tree, source.args));
    };
    byId("open").onclick = () => byId("file").click();
    byId("file").onchange = ({ target }) => {
      if (target.files.length) this.#openFile(target.files[0]);
      target.value = "";
    };
    byId("save").onclick = () => this.#save("json");
    byId("export").onclick = () => this.#save(byId("format").value);
    byId("leave").onclick = () => {
      page.showAfresh();
      byId("instruction").focus();
    };
    byId("run-draft").onclick = async () =>
      (await link.send("run", { tree: draft.tree, args: draft.now.args })) && page.showAfresh();
    onSubmit("amend-form", async () => {
      const text = byId("amendment").value.trim();
      const reply = text && await link.send("amend", { tree: draft.tree, text });
      if (!reply) return;
      byId("amendment").value = "";
      draft.load(reply.tree, draft.now.args);
      this.#afterChange(true, true);
    });
  }

  #listenToEdits() {
    const copy = () => {
      const node = nodeAt(this.#draft.now.root, pathOf(this.page.tree.selected));
      if (node.kind !== "hole") this.#clipboard = node;
      this.page.drawSoon();
    };
    const acts = {
      undo: () => this.#travel("undo"),
      redo: () => this.#travel("redo"),
      "move-up": () => this.#apply(moved, -1),
      "move-down": () => this.#apply(moved, 1),
      copy,
      cut: () => copy() ?? this.#apply(removed),
      paste: () => this.#clipboard && this.#apply(added, this.#clipboard),
      unwrap: () => this.#apply(unwrapped),
      delete: () => this.#apply(removed),
      review: () => this.page.tree.selectSoon(keyOf(this.review.fault), { takesFocus: true }),
    };
    for (const [id, act] of Object.entries(acts)) byId(id).onclick = act;
    const anywhere = {
      "Ctrl+z": acts.undo,
      "Ctrl+y": acts.redo,
      "Ctrl+Z": acts.redo,
      "Ctrl+s": () => this.#save("json"),
    };
    const inTheTree = {
      ...{
        "Alt+ArrowUp": acts["move-up"],
        "Alt+ArrowDown": acts["move-down"],
        Delete: acts.delete,
        Backspace: acts.delete,
      },
      ...{ "Ctrl+x": acts.cut, "Ctrl+c": acts.copy, "Ctrl+v": acts.paste, u: acts.unwrap },
      a: () => byId("palette-filter").focus(),
      Enter: () => (this.#focusNext = "first field"),
    };
    const inAForm = {
      Enter: () => this.page.tree.selectSoon(keyOf(this.#draft.now.path), { takesFocus: true }),
    };
    dom.addEventListener("keydown", (event) => {
      const { target } = event;
      if (!this.isOpen || this.#foreign || event.defaultPrevented) return;
      const name = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${
        event.altKey ? "Alt+" : ""
      }${event.key}`;
      const here = target.matches(".node")
        ? inTheTree
        : target.matches(".fields :is(input, select)")
        ? inAForm
        : {};
      // A field that is no part of the draft keeps the browser's own undo.
      const act = here[name] ??
        (target.matches("input:not(.fields *)") && name !== "Ctrl+s" ? null : anywhere[name]);
      if (!act) return;
      event.preventDefault();
      act();
    });
    for (const id of ["node-form", "tree-form"]) onSubmit(id, () => {});
  }
}
