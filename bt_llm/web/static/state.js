// How things stand at one moment of a run, and how each record changes that.

import { nodeAt, walk, withNode } from "./paths.js";

const MAX_ROUNDS = 200;

export class State {
  taskAt = 0; // the record with which this task began
  task = null;
  understood = null;
  root = null;
  statuses = new Map(); // by a node's id
  verdict = null;
  rules = [];
  proposal = null; // until it is decided
  question = null;
  outcome = null;
  isThinking = false;
  isTicking = false;
  actions = 0; // under way
  rounds = []; // the scores and remarks of this task's planner, the latest last
  scene = { things: {}, places: [], own: [] };
  facts = new Map(); // those that are true or unknown, and the readings
  worldAt = 0; // the record that last changed it

  copy() {
    return Object.assign(new State(), this, {
      statuses: new Map(this.statuses),
      facts: new Map(this.facts),
    });
  }

  status(node) {
    return this.statuses.get(node.id)?.status ?? "idle";
  }

  apply(record, index) {
    switch (record.kind) {
      case "appended":
        return Object.assign(this, new State(), { worldAt: index + 1, taskAt: index });
      case "task":
        return this.#beginTask(record.text, index);
      case "understood":
        return this.outcome || (this.understood = record.text);
      case "scores":
      case "remark":
        return (this.rounds = [...this.rounds.slice(-MAX_ROUNDS), record]);
      case "question":
        return (this.question = record);
      case "proposal":
        if (!record.replaces) this.#beginTree(record, index);
        return (this.proposal = record);
      case "decision":
        return (this.proposal = null);
      case "tree":
        this.#beginTree(record, index);
        return (this.isTicking = true);
      case "round":
        return (this.isTicking = false);
      case "expanded":
      case "replaced":
        return this.#splice(record);
      case "status":
        return this.statuses.set(nodeAt(this.root, record.path)?.id, record);
      case "action":
        return (this.actions = Math.max(0, this.actions + (record.status === "running" ? 1 : -1)));
      case "model_request":
      case "model_reply":
        return (this.isThinking = record.kind === "model_request");
      case "result":
        return Object.assign(this, {
          outcome: record,
          isThinking: false,
          isTicking: false,
          proposal: null,
          actions: 0,
        });
      case "start":
        this.scene = { places: [], own: [], ...record };
        this.facts = new Map();
        return this.#believe(record.facts, index);
      case "things":
        this.scene = { ...this.scene, things: { ...this.scene.things, ...record.things } };
        return this.#believe([], index);
      case "belief":
        return this.#believe(record.facts, index);
    }
  }

  #beginTask(task, taskAt) {
    const { scene, facts, worldAt } = this;
    Object.assign(this, new State(), { scene, facts, worldAt, task, taskAt });
  }

  // A program's tree has no record of its task, so the last outcome tells that a new one begins.
  #beginTree({ tree, verdict }, index) {
    if (this.outcome) this.#beginTask(null, index);
    Object.assign(this, {
      root: tree.root,
      task: tree.says ?? this.task,
      verdict,
      rules: tree.keep,
      statuses: new Map(),
    });
  }

  #splice({ kind, path, node }) {
    const old = nodeAt(this.root, path);
    if (!old) return;
    for (const gone of walk(old)) {
      if (gone !== old || kind === "replaced") this.statuses.delete(gone.id);
    }
    const next = kind === "replaced" ? { ...node, role: old.role } : { ...old, children: [node] };
    this.root = withNode(this.root, path, next);
  }

  #believe(facts, index) {
    this.worldAt = index + 1;
    for (const [predicate, things, value] of facts) {
      const key = JSON.stringify([predicate, things]);
      if (value === false) this.facts.delete(key);
      else this.facts.set(key, { predicate, things, value });
    }
  }
}
