// Which nodes show their children.

import { walk } from "../paths.js";

const OF_INTEREST = ["running", "recovering", "failure"];

export class Folds {
  chosen = new Map(); // what the person opened or closed, by key
  showsAll = false;
  levels = Infinity; // that are open by themselves
  matches = [];
  #leadsToMatch = new Set();

  search(root, query) {
    [this.matches, this.#leadsToMatch] = [[], new Set()];
    const visit = (node, key) => {
      const isMatch = `${node.name ?? ""} ${node.text}`.toLowerCase().includes(query);
      if (isMatch) this.matches.push(key);
      if (node.children.filter((child, index) => visit(child, `${key}.${index}`)).length) {
        this.#leadsToMatch.add(key);
      }
      return isMatch || this.#leadsToMatch.has(key);
    };
    if (query && root) visit(root, "r");
  }

  openDownTo(key) {
    for (let end = key.lastIndexOf("."); end > 0; end = key.lastIndexOf(".", end - 1)) {
      this.chosen.set(key.slice(0, end), true);
    }
  }

  // Yields the visible nodes in reading order. `followed` gives a node's status while the view follows the run.
  *rows(node, followed, parent = null, key = "r") {
    const row = { node, parent, key, depth: parent ? parent.depth + 1 : 0, children: [] };
    parent?.children.push(row);
    row.isOpen = node.children.length > 0 && this.#isOpen(row, followed);
    yield row;
    if (row.isOpen) {
      for (const [index, child] of node.children.entries()) {
        yield* this.rows(child, followed, row, `${key}.${index}`);
      }
    }
  }

  #isOpen({ node, key, depth }, followed) {
    if (this.#leadsToMatch.has(key)) return true;
    if (this.chosen.has(key)) return this.chosen.get(key);
    if (depth === 0 || OF_INTEREST.includes(followed?.(node))) return true;
    const hasOnlyTheEnginesSteps = () =>
      node.kind === "achieve" && [...walk(node.children[0])].every(({ by }) => by === "engine");
    return depth < this.levels && (this.showsAll || !hasOnlyTheEnginesSteps());
  }
}
