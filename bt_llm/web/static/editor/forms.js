// The forms for the chosen node and for the tree as a whole.

import { make, makeButton } from "../dom.js";
import { nodeAt, withNode } from "../paths.js";
import {
  argumentField,
  choiceField,
  conditionField,
  flagField,
  labelled,
  readValue,
  textField,
} from "./fields.js";
import { KINDS } from "./kinds.js";

const VALUE_TYPES = { "a number": "number", "a text": "string", "true or false": "boolean" };

function withValue(object, key, value) {
  const next = { ...object, [key]: value };
  if (value === undefined) delete next[key];
  return next;
}

// Returns the tree's parameters and the variables of the loops above a node, each with its kind.
function variablesAt({ head, root, path }) {
  const loops = path.map((_, level) => nodeAt(root, path.slice(0, level))).filter(({ kind }) =>
    ["each", "choose"].includes(kind)
  );
  return {
    ...head.params,
    ...Object.fromEntries(loops.map(({ kind, fields }) => [fields[kind], fields.in])),
  };
}

// `edit` takes the changes to the draft, and the field that is being typed in, or null to draw the forms anew.
export function nodeForm(draft, palette, edit) {
  const { path } = draft.now;
  const present = () => nodeAt(draft.now.root, path);
  const { kind, fields } = present();
  const names = { ...palette, variables: variablesAt(draft.now) };
  // A node that a person has changed is theirs, whoever wrote it.
  const store = (next, field) =>
    edit({
      root: withNode(draft.now.root, path, {
        ...present(),
        fields: withValue(next, "by", undefined),
      }),
    }, field && `${path} ${field}`);
  const setter = (key) => (value) =>
    store(
      withValue(present().fields, key, value ?? (key === kind || key === "in" ? "" : undefined)),
      key,
    );

  function input(key, type) {
    const [value, set] = [fields[key], setter(key)];
    const inner = () => ({
      ...names,
      variables: { ...names.variables, ...(key === "where" && { [present().fields[kind]]: "" }) },
    });
    if (type === "flag") return flagField(value, set);
    if (type === "kind") {
      return choiceField(value, set, [
        ...Object.keys(palette.members),
        ...Object.keys(names.variables).filter((x) => names.variables[x].kind_of),
      ]);
    }
    if (type in palette) {
      return choiceField(
        value,
        (name) => name && store(callOf(kind, name, palette, fields), null),
        Object.keys(palette[type]),
      );
    }
    if (type.includes("condition")) {
      return conditionField(value, set, inner, type.includes("number") ? readValue : undefined);
    }
    return textField(value, set, type === "number" ? readValue : undefined);
  }

  function argument(name, type) {
    const set = (value) => {
      const args = withValue(present().fields.args, name, value);
      const ordered = [...new Set([...Object.keys(params), ...Object.keys(args)])].filter((key) =>
        key in args
      );
      store({
        ...present().fields,
        args: Object.fromEntries(ordered.map((key) => [key, args[key]])),
      }, `args ${name}`);
    };
    return labelled(name, argumentField(type, fields.args?.[name], set, names));
  }

  const callee = palette[{ do: "skills", subtree: "subtrees" }[kind]]?.[fields[kind]];
  const params = callee?.params ?? {};
  const strays = Object.keys(fields.args ?? {}).filter((name) => !(name in params)).map((
    name,
  ) => [name, {}]);
  return [
    make("p", {}, callee?.description || KINDS[kind].says),
    ...KINDS[kind].fields.flatMap(([key, label, type]) => labelled(label, input(key, type))),
    ...[...Object.entries(params), ...strays].flatMap((entry) => argument(...entry)),
    ...(kind === "hole" ? [] : labelled("Name", textField(fields.name, setter("name")))),
  ];
}

// Returns the fields of a call, with those of the old arguments that the new callee takes too.
function callOf(kind, name, palette, old) {
  const { params } = palette[kind === "do" ? "skills" : "subtrees"][name];
  const args = Object.fromEntries(Object.entries(old.args ?? {}).filter(([key]) => key in params));
  return { ...old, [kind]: name, args };
}

export function treeForm(draft, palette, edit) {
  const { instruction, keep = [], params = {} } = draft.now.head;
  const setHead = (key, value, field) =>
    edit({ head: withValue(draft.now.head, key, value) }, field);
  const setRules = (rules, field) => setHead("keep", rules.length ? rules : undefined, field);
  const removable = (label, input, remove) => {
    const [title] = labelled(label, input);
    return [
      title,
      make(
        "span",
        { class: "row" },
        input,
        makeButton(remove, { "aria-label": `Remove ${label}` }, "×"),
      ),
    ];
  };

  function rule(text, index) {
    const set = (value) => setRules(draft.now.head.keep.with(index, value ?? ""), `keep ${index}`);
    const input = conditionField(text, set, () => ({ ...palette, variables: params }));
    return removable(
      `Rule ${index + 1}`,
      input,
      () => setRules(draft.now.head.keep.toSpliced(index, 1), null),
    );
  }

  function parameter([name, kind]) {
    const set = (value) =>
      edit({ args: withValue(draft.now.args, name, value) }, `argument ${name}`);
    const remove = () =>
      edit({
        head: { ...draft.now.head, params: withValue(params, name, undefined) },
        args: withValue(draft.now.args, name, undefined),
      }, null);
    return removable(name, argumentField(kind, draft.now.args[name], set, palette), remove);
  }

  const newName = make("input", {
    "aria-label": "New parameter",
    placeholder: "Name",
    size: 8,
  });
  const newKind = make(
    "select",
    { "aria-label": "Its type" },
    ...Object.keys({ ...palette.members, ...VALUE_TYPES }).map((x) => make("option", {}, x)),
  );
  const declare = () => {
    const kind = newKind.value in VALUE_TYPES
      ? { type: VALUE_TYPES[newKind.value] }
      : newKind.value;
    if (newName.value.trim()) setHead("params", { ...params, [newName.value.trim()]: kind }, null);
  };
  newName.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    declare();
  };
  return [
    ...labelled(
      "What it does",
      textField(instruction, (text) => setHead("instruction", text, "instruction")),
    ),
    make("h3", {}, "Parameters, with the values to run it with"),
    ...Object.entries(params).flatMap(parameter),
    make(
      "span",
      { class: "row wide" },
      newName,
      newKind,
      makeButton(declare, { id: "declare" }, "Declare"),
    ),
    make("h3", {}, "Rules that no action may break"),
    ...keep.flatMap(rule),
    make(
      "span",
      { class: "wide" },
      makeButton(
        () => setRules([...(draft.now.head.keep ?? []), ""], null),
        { id: "add-rule" },
        "Add a rule",
      ),
    ),
  ];
}
