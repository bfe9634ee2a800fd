// The records from `first` to `end`, and the state at any moment between. A moment is a count of records.

import { comesBefore, isWithin, nodeAt, walk } from "./paths.js";
import { State } from "./state.js";

const CHECKPOINT_EVERY = 500;
const MAX_TALK = 30;
const FAILED = ["failure", "recovering"];

export class RunHistory {
  #ids = 0;
  #records;
  #checkpoints;
  #talk; // with the model, since the last re-plan

  constructor() {
    this.startAt(0, []);
  }

  get end() {
    return this.first + this.#records.length;
  }

  at(index) {
    return this.#records[index - this.first];
  }

  // Begins anew, in the state to which the prelude leads.
  startAt(first, prelude) {
    // Each of the three lists has an `index`: of a re-plan, of where a failure began, of a log's next session.
    Object.assign(this, { first, head: new State(), replans: [], failures: [], sessions: [] });
    [this.#records, this.#checkpoints, this.#talk] = [[], [], []];
    for (const record of prelude) this.#apply(record, first - 1);
  }

  add(record) {
    const index = this.end;
    if (this.#records.length % CHECKPOINT_EVERY === 0) this.#checkpoints.push(this.head.copy());
    this.#records.push(record);
    this.#apply(record, index);
    if (record.kind === "status") this.#noteStatus(record, index);
    else this.#noteOther(record, index);
  }

  // Forgets the oldest records, so that about this many are left.
  trim(most) {
    const count = Math.max(0, Math.floor((this.#records.length - most) / CHECKPOINT_EVERY));
    if (!count) return;
    this.#checkpoints.splice(0, count);
    this.#records.splice(0, count * CHECKPOINT_EVERY);
    this.first += count * CHECKPOINT_EVERY;
    for (const list of ["replans", "failures", "sessions"]) {
      this[list] = this[list].filter(({ index }) => index >= this.first);
    }
  }

  stateAt(moment) {
    if (moment === this.end) return this.head;
    const checkpoint = Math.floor((moment - this.first) / CHECKPOINT_EVERY);
    const state = this.#checkpoints[checkpoint].copy();
    for (let index = this.first + checkpoint * CHECKPOINT_EVERY; index < moment; index++) {
      state.apply(this.at(index), index);
    }
    return state;
  }

  // Returns the failure that explains a task's outcome: an action's, if the reason names one.
  causeOf({ outcome, taskAt }, moment) {
    if (!outcome || ["success", "cancelled"].includes(outcome.status)) return undefined;
    const own = this.failures.filter(({ index }) => index >= taskAt && index < moment);
    const told = [outcome.reason, ...outcome.lists.flatMap(({ lines }) => lines)].join();
    const named = own.filter(({ reason }) =>
      reason && told.includes(reason.split(";")[0].replace(/^\w+: /, ""))
    );
    const isAnAction = ({ subject }) => subject.kind === "do";
    return named.findLast(isAnAction) ?? named.at(-1) ?? own.findLast(isAnAction) ?? own.at(-1);
  }

  #apply(record, index) {
    for (const root of [record.node, record.tree?.root, record.replaces?.root]) {
      if (root) { for (const node of walk(root)) node.id = ++this.#ids; }
    }
    this.head.apply(record, index);
  }

  // The statuses of one tick are a batch, in reading order. So a failure below another takes its place as the origin.
  #noteStatus(record, index) {
    const previous = this.at(index - 1);
    const isSameTick = previous?.kind === "status" && comesBefore(previous.path, record.path);
    const batch = Object.assign(isSameTick ? previous.batch : {}, { moment: index + 1 });
    Object.assign(record, {
      index,
      batch,
      subject: nodeAt(this.head.root, record.path),
    });
    if (!FAILED.includes(record.status) || !record.subject) return;
    const last = this.failures.at(-1);
    const above = last?.batch === batch && isWithin(record.path, last.path) &&
      this.failures.pop();
    // A condition that is false is the usual way to choose a branch, and no mishap.
    record.isAMishap = record.subject.kind !== "check" || record.status === "recovering" ||
      !record.path.length ||
      Boolean(above && (above.isAtTheRoot || above.status === "recovering"));
    record.isAtTheRoot = !record.path.length || Boolean(above && above.isAtTheRoot);
    this.failures.push(record);
  }

  #noteOther(record, index) {
    const { kind } = record;
    const last = this.replans.at(-1);
    if (kind === "appended") this.sessions.push({ index });
    if (kind === "tree") this.#talk = [];
    if (["model_request", "model_reply", "rejected"].includes(kind)) {
      this.#talk = [...this.#talk.slice(-MAX_TALK), record];
    }
    if (kind === "replanned") {
      const before = nodeAt(this.head.root, record.path);
      if (!before) return;
      const statuses = new Map([...walk(before)].map((node) => [node.id, this.head.status(node)]));
      const talk = record.by === "model" ? this.#talk : [];
      this.replans.push({ ...record, index, before, statuses, talk, after: null });
      this.#talk = [];
    } else if (["expanded", "replaced"].includes(kind) && last && !last.isOver) {
      if (String(last.path) === String(record.path)) {
        last.after = nodeAt(this.head.root, record.path);
      }
      last.isOver = Boolean(last.after);
    } else if (["action", "result"].includes(kind) && last) {
      last.isOver = true;
    }
  }
}
