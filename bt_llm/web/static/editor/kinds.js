// Each kind of node as the editor needs it: where its children go, and what its form has.
//
// `slots` are the keys that hold one child each, and `list` says that its own key holds several.
// A field is its key in the file, its label and its type. `fresh` is what a new node starts with.

const REACTIVE = ["reactive", "Start over on every tick", "flag"];
const OVER = (
  key,
) => [[key, "Variable", "text"], ["in", "Of the kind", "kind"], [
  "where",
  "Only where",
  "optional condition",
]];

export const KINDS = {
  achieve: {
    says: "Make a condition true. The engine works out the steps.",
    fields: [["achieve", "Goal", "condition"]],
    fresh: { achieve: "" },
  },
  check: {
    says: "Succeed if a condition is true, and else fail.",
    fields: [["check", "Condition", "condition"]],
    fresh: { check: "" },
  },
  wait: {
    says: "Wait for a condition, or for some seconds.",
    fields: [["wait", "Until, or seconds", "condition or number"]],
    fresh: { wait: 5 },
  },
  do: { says: "Run a skill.", fields: [["do", "Skill", "skills"]] },
  subtree: { says: "Run a tree from the library.", fields: [["subtree", "Subtree", "subtrees"]] },
  sequence: {
    says: "Run the children in order, until one fails.",
    list: true,
    fields: [REACTIVE],
    fresh: {},
  },
  fallback: {
    says: "Run the children in order, until one succeeds.",
    list: true,
    fields: [REACTIVE],
    fresh: {},
  },
  parallel: {
    says: "Run the children together.",
    list: true,
    fields: [["need", "Successes needed", "number"], ["tolerate", "Failures allowed", "number"], [
      "finish",
      "Let all finish",
      "flag",
    ]],
    fresh: {},
  },
  branch: {
    says: "Run a test, and then one of two children.",
    slots: ["branch", "then", "else"],
    main: 1,
    fields: [REACTIVE],
    fresh: {},
  },
  interrupt: {
    says: "Whenever a condition becomes true, break off the child and run the handler.",
    slots: ["child", "handler"],
    fields: [["interrupt", "Whenever", "condition"]],
    fresh: { interrupt: "" },
  },
  finally: {
    says: "Run the child, and then a clean-up, whatever happens.",
    slots: ["child", "finally"],
    fields: [],
    fresh: {},
  },
  guard: {
    says: "Halt the child and fail unless a condition holds.",
    slots: ["child"],
    fields: [["guard", "While", "condition"]],
    fresh: { guard: "" },
  },
  retry: {
    says: "Run the child until it succeeds.",
    slots: ["child"],
    fields: [["retry", "Tries", "number"]],
    fresh: { retry: 3 },
  },
  repeat: {
    says: "Run the child again and again.",
    slots: ["child"],
    fields: [["repeat", "Times, or forever", "number"], ["until", "Until", "optional condition"]],
    fresh: { repeat: 2 },
  },
  timeout: {
    says: "Halt the child and fail when the time is up.",
    slots: ["child"],
    fields: [["timeout", "Seconds", "number"]],
    fresh: { timeout: 60 },
  },
  for: {
    says: "Halt the child and succeed when the time is up.",
    slots: ["child"],
    fields: [["for", "Seconds", "number"]],
    fresh: { for: 60 },
  },
  invert: {
    says: "Swap the child's success and failure.",
    slots: ["invert"],
    fields: [],
    fresh: {},
  },
  each: {
    says: "Run the child for each thing of a kind.",
    slots: ["child"],
    fields: OVER("each"),
    fresh: { each: "x", in: "" },
  },
  choose: {
    says: "Try the child for one thing after another.",
    slots: ["child"],
    fields: OVER("choose"),
    fresh: { choose: "x", in: "" },
  },
  hole: { says: "Add a node here from the palette.", fields: [] },
};

const ROLES = { handler: "handler", finally: "clean-up", then: "then", else: "else" };

// A goal has a child only if a person has written its steps.
export function slotsOf({ kind, children }) {
  return kind === "achieve" && children.length ? ["how"] : KINDS[kind].slots ?? [];
}

export const roleOf = (node, index) => ROLES[slotsOf(node)[index]];

export function describe({ kind, fields, children }) {
  const shown = (value) => (typeof value === "string" ? value || "…" : JSON.stringify(value));
  const value = fields[kind];
  if (kind === "hole") return "empty";
  if (kind === "do" || kind === "subtree") {
    return `${kind} ${value}(${Object.values(fields.args ?? {}).map(shown).join(", ")})`;
  }
  if (kind === "parallel") {
    return `parallel, need ${fields.need ?? children.length} of ${children.length}`;
  }
  const isSeconds = ["timeout", "for"].includes(kind) ||
    (kind === "wait" && typeof value === "number");
  const more = ["in", "where", "until"].filter((key) => key in fields).map((key) =>
    `${key} ${shown(fields[key])}`
  );
  return [
    fields.reactive && "reactive",
    kind,
    value !== undefined && shown(value),
    isSeconds && "s",
    ...more,
  ].filter(Boolean).join(" ");
}
