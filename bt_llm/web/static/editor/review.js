// The gate's verdict on the draft, which follows each change and points at the node at fault.

import { byId, setText } from "../dom.js";
import { findPath, pathTo } from "./nodes.js";

const PAUSE_MILLISECONDS = 200; // of typing, before the gate is asked
const PLACE_IN_THE_DRAFT = /the tree: \$(?:\.root(\S*)|\S*): /;
const HINT_FOR_FILES = /\. Inside YAML.*/;

function faultIn(root, text) {
  const [, location] = text.match(PLACE_IN_THE_DRAFT) ?? [];
  if (location !== undefined) return pathTo(root, location);
  return findPath(
    root,
    ({ kind, fields }) => kind === "subtree" && text.includes(`/${fields.subtree}.`),
  );
}

export class Review {
  fault = null; // the path of the node at fault
  mayRun = false;
  #asked = 0;
  #isAsking = false;
  #timer = null;

  constructor(link, draft, onChange) {
    Object.assign(this, { link, draft, onChange });
  }

  renew() {
    [this.fault, this.mayRun] = [null, false];
    this.#asked++;
    byId("review").ariaBusy = true;
    clearTimeout(this.#timer);
    const isBlank = ({ kind, fields }) => fields[kind] === "";
    const blank = findPath(this.draft.now.root, isBlank);
    const hole = findPath(this.draft.now.root, ({ kind }) => kind === "hole");
    const unfinished = (text, path) => this.#show({ verdict: "unfinished", text }, path);
    if (hole) unfinished("A place is empty. Add a node to it from the palette.", hole);
    else if (blank) unfinished("A node's form is not filled in.", blank);
    else if (this.draft.now.head.keep?.includes("")) unfinished("A rule is empty.", null);
    else this.#timer = setTimeout(() => this.#ask(), PAUSE_MILLISECONDS);
  }

  // One question at a time, since each may keep the engine thinking for long.
  async #ask() {
    if (this.#isAsking) return;
    const [asked, { root, args }] = [this.#asked, this.draft.now];
    this.#isAsking = true;
    const reply = await this.link.ask("review", { tree: this.draft.tree, args }).catch((
      { message },
    ) => ({ verdict: "unknown", text: message }));
    this.#isAsking = false;
    if (asked !== this.#asked) return this.renew();
    const text = `The gate: ${
      reply.text.replace(PLACE_IN_THE_DRAFT, "").replace(HINT_FOR_FILES, "")
    }`;
    this.#show({ ...reply, text }, reply.verdict === "proved" ? null : faultIn(root, reply.text));
  }

  #show({ verdict, text, understood, notes = [] }, fault) {
    [this.fault, this.mayRun] = [
      fault,
      ["proved", "depends"].includes(verdict) && Boolean(understood),
    ];
    Object.assign(byId("review"), { ariaBusy: false, disabled: !fault });
    byId("review").dataset.verdict = verdict;
    setText(byId("review"), text);
    setText(byId("draft-notes"), [understood, ...notes].filter(Boolean).join(" "));
    this.onChange();
  }
}
