// A tree on the canvas, with its selection, search and keys.
//
// It shows a picture: the `root`, a function for a node's `status`, and the keys with `breakpoints`.

import { byId, dom, setText } from "../dom.js";
import { walk } from "../paths.js";
import { Camera, READABLE } from "./camera.js";
import { legend, makeCard, paintCard } from "./cards.js";
import { Folds } from "./folds.js";
import { edgeTo, place } from "./layout.js";
import { Minimap } from "./minimap.js";

const ACTIVE = ["running", "recovering"];

export class TreeView {
  selected = null; // a node's key
  #picture = { root: null };
  #rows = [];
  #size = { width: 0, height: 0 };
  #cards = new Map(); // by a node's id
  #folds = new Folds();
  #camera = new Camera(() => this.#stopFollowing(), () => this.#drawMinimap());
  #minimap = new Minimap(this.#camera);
  #matchAt = -1;
  #layoutKey = null;
  #wanted = null; // a selection for the next picture

  constructor(onChange) {
    this.onChange = onChange;
    this.#listenToTools();
    byId("nodes").addEventListener("keydown", (event) => this.#onKey(event));
    byId("viewport").onclick = ({ target }) => {
      const row = target.closest(".node")?.row;
      if (row && target.matches(".fold")) this.#fold(row, !row.isOpen);
      else this.#select(row);
    };
    new globalThis.ResizeObserver(() => this.#aim(true)).observe(byId("viewport"));
    byId("legend").append(...legend());
  }

  get selectedNode() {
    return this.#row(this.selected)?.node;
  }

  get #isDown() {
    return byId("direction").value === "down";
  }

  // Forgets all that the person has done to the view.
  reset() {
    [this.#folds, this.selected, this.#layoutKey, this.#wanted] = [new Folds(), null, null, null];
    byId("search").value = "";
    byId("follow").checked = true;
  }

  selectSoon(key, { takesFocus = false } = {}) {
    this.#folds.openDownTo(key);
    [this.selected, this.#wanted] = [key, { takesFocus }];
    this.onChange();
  }

  show(picture = this.#picture) {
    this.#picture = picture;
    const query = byId("search").value.trim().toLowerCase();
    this.#folds.search(picture.root, query);
    setText(byId("matches"), query && `${this.#folds.matches.length} found`);
    const rows = picture.root
      ? [...this.#folds.rows(picture.root, byId("follow").checked ? picture.status : null)]
      : [];
    const key = [this.#isDown, ...rows.map((row) => `${row.node.id}${row.isOpen}`)].join();
    const hasMoved = key !== this.#layoutKey;
    const hadFocus = byId("nodes").contains(dom.activeElement);
    if (hasMoved) this.#layOut(rows);
    this.#layoutKey = key;
    this.#paint();
    this.#aim(hasMoved);
    const chosen = this.#row(this.selected);
    if ((hasMoved && hadFocus) || this.#wanted?.takesFocus) {
      (chosen ?? rows[0])?.card.focus({ preventScroll: true });
    }
    if (this.#wanted && chosen) {
      if (this.#camera.scale < READABLE) this.#camera.zoom(1 / this.#camera.scale);
      this.#camera.reveal(chosen);
    }
    this.#wanted = null;
  }

  // Folds the tree level by level until it fits at a size that can be read, or cannot fold further.
  fit() {
    if (!this.#rows.length) return;
    this.#folds.chosen.clear();
    this.#folds.levels = Infinity;
    this.show();
    let levels = this.#rows.reduce((most, row) => Math.max(most, row.depth), 0);
    while (this.#camera.scaleThatFits(this.#size) < READABLE && --levels > 0) {
      this.#folds.levels = levels;
      this.show();
    }
    this.#frame();
    this.#aim(true);
  }

  #frame() {
    this.#camera.fit(this.#size, this.#isDown);
    for (const row of this.#rows.slice(0, 2)) this.#camera.reveal(row); // the first step, if not both
  }

  // While the view follows, it keeps the running node in sight, or else the chosen or the failed one.
  #aim(hasMoved) {
    if (byId("follow").checked && this.#rows.length) {
      if (hasMoved) this.#frame();
      const { status } = this.#picture;
      const hasFailed = !this.selected && status(this.#rows[0].node) === "failure";
      const tip = this.#rows.findLast(({ node }) =>
        (hasFailed ? ["failure"] : ACTIVE).includes(status(node))
      );
      const target = hasMoved || this.#wanted ? this.#row(this.selected) : null;
      for (const row of [target, tip]) if (row) this.#camera.reveal(row);
    }
    this.#drawMinimap();
  }

  #drawMinimap() {
    this.#minimap.draw(this.#rows, this.#size, this.#picture.status);
  }

  #row(key) {
    return this.#rows.find((row) => row.key === key);
  }

  #layOut(rows) {
    const cards = new Map();
    for (const row of rows) {
      const { node, isOpen } = row;
      const kept = this.#cards.get(node.id);
      row.card = kept && Boolean(kept.querySelector(".fold")) === node.children.length > 0
        ? kept
        : makeCard(node, row.parent?.node);
      row.card.row = row;
      cards.set(node.id, row.card);
      if (!node.children.length) continue;
      row.card.ariaExpanded = isOpen;
      setText(row.card.lastChild, isOpen ? "−" : `+${[...walk(node)].length - 1}`);
    }
    [this.#rows, this.#cards] = [rows, cards];
    byId("nodes").classList.toggle("down", this.#isDown);
    byId("nodes").replaceChildren(...cards.values());
    if (!rows.length) return;
    for (const row of rows) [row.width, row.height] = [row.card.offsetWidth, row.card.offsetHeight];
    this.#size = place(rows, this.#isDown);
    for (const { card, x, y } of rows) Object.assign(card.style, { left: `${x}px`, top: `${y}px` });
  }

  #paint() {
    const [matches, breakpoints] = [
      new Set(this.#folds.matches),
      new Set(this.#picture.breakpoints),
    ];
    const tabStop = this.#row(this.selected) ?? this.#rows[0];
    const edges = { edges: "", "active-edges": "" };
    const isDown = this.#isDown;
    for (const row of this.#rows) {
      const { key, depth } = row;
      const status = this.#picture.status(row.node);
      const marks = { isMatch: matches.has(key), hasBreakpoint: breakpoints.has(key) };
      paintCard(row.card, {
        status,
        depth,
        isSelected: key === this.selected,
        isTabStop: row === tabStop,
        ...marks,
      });
      if (row.parent) {
        edges[ACTIVE.includes(status) ? "active-edges" : "edges"] += edgeTo(row, isDown);
      }
    }
    for (const [id, route] of Object.entries(edges)) byId(id).setAttribute("d", route);
  }

  // What following had opened stays open, or the tree would change under the person's hand.
  #stopFollowing() {
    if (byId("follow").checked) {
      for (const row of this.#rows) if (row.isOpen) this.#folds.chosen.set(row.key, true);
    }
    byId("follow").checked = false;
  }

  #select(row) {
    if (!row) return;
    this.selected = row.key;
    this.#paint();
    row.card.focus({ preventScroll: true });
    this.#camera.reveal(row);
    this.onChange();
  }

  #fold({ key, x, y }, isOpen) {
    this.#folds.chosen.set(key, isOpen);
    this.show();
    const [now, camera] = [this.#row(key), this.#camera];
    if (!byId("follow").checked) {
      camera.moveTo(camera.x + (x - now.x) * camera.scale, camera.y + (y - now.y) * camera.scale);
    }
  }

  #onKey(event) {
    const row = event.target.row;
    const index = this.#rows.indexOf(row);
    const act = {
      ArrowDown: () => this.#select(this.#rows[index + 1]),
      ArrowUp: () => this.#select(this.#rows[index - 1]),
      ArrowRight: () => (row.isOpen ? this.#select(row.children[0]) : this.#fold(row, true)),
      ArrowLeft: () => (row.isOpen ? this.#fold(row, false) : this.#select(row.parent)),
      Home: () => this.#select(this.#rows[0]),
      End: () => this.#select(this.#rows.at(-1)),
      Enter: () => this.#select(row),
      "+": () => this.#camera.zoom(1.25),
      "-": () => this.#camera.zoom(0.8),
      0: () => this.fit(),
    }[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  }

  #listenToTools() {
    const unfold = (showsAll) => {
      this.#folds = Object.assign(new Folds(), { showsAll });
      this.show();
      if (this.#rows.length) this.#frame();
      this.#aim(true);
    };
    byId("expand").onclick = () => unfold(true);
    byId("collapse").onclick = () => unfold(false);
    byId("zoom-in").onclick = () => this.#camera.zoom(1.25);
    byId("zoom-out").onclick = () => this.#camera.zoom(0.8);
    byId("fit").onclick = () => this.fit();
    byId("follow").onchange = () => byId("follow").checked && unfold(this.#folds.showsAll);
    byId("direction").onchange = () => {
      this.show();
      if (this.#rows.length) this.#frame();
      this.#aim(true);
    };
    const nextMatch = () => {
      this.show();
      const { matches } = this.#folds;
      if (!matches.length) return;
      this.#stopFollowing();
      this.selectSoon(matches[++this.#matchAt % matches.length]);
    };
    byId("search").oninput = () => {
      this.#matchAt = -1;
      nextMatch();
    };
    byId("search").addEventListener("keydown", (event) => event.key === "Enter" && nextMatch());
  }
}
