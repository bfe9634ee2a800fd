// What the robot believes: each place with its things, and the other facts.

import { byId, filterOf, make, redraw } from "../dom.js";
import { showMap } from "./map.js";

const SHOWN_CHIPS = 100; // on one card
const SHOWN_CARDS = 100;

function sortFacts({ scene, facts }) {
  const places = new Map(scene.places.map((name) => [name, []]));
  const world = { places, notes: new Map(), held: [], lost: new Set(), others: [], here: null };
  for (const { predicate, things, value } of facts.values()) {
    const [thing, place] = things;
    const isPlacing = things.length === 2 && places.has(place) &&
      (value === true || value === null);
    if (isPlacing) value ? places.get(place).push(thing) : world.lost.add(thing);
    else if (scene.own.includes(predicate) && value === true) {
      places.has(thing) ? (world.here = thing) : world.held.push(thing);
    } else if (value?.frame || (value === null && predicate === "pose")) continue;
    else if (things.length === 1 && !scene.own.includes(predicate)) {
      const note = value === true
        ? predicate
        : value === null
        ? `${predicate}?`
        : `${predicate} ${value}`;
      world.notes.set(thing, [...(world.notes.get(thing) ?? []), note]);
    } else {world.others.push(
        `${predicate}(${things.join(", ")})${
          value === true ? "" : value === null ? "?" : ` = ${value}`
        }`,
      );}
  }
  return world;
}

function atMost(most, elements, style) {
  const rest = elements.length - most;
  return rest > 0
    ? [...elements.slice(0, most), make("span", { class: style }, `and ${rest} more; filter them`)]
    : elements;
}

function worldCards({ places, notes, held, lost, others, here }) {
  const fits = filterOf("world-filter");
  const named = (thing) => (notes.has(thing) ? `${thing} (${notes.get(thing).join(", ")})` : thing);
  const robot = `robot${held.length ? ` with ${held.map(named).join(", ")}` : ""}`;
  const chip = (text) => make("span", { class: text === robot ? "chip robot" : "chip" }, text);
  const card = (style, title, texts) => {
    const chips = texts.filter((text) => fits(`${title} ${text}`)).map(chip);
    const isShown = chips.length || (fits(title) && !style.includes("wide"));
    return isShown &&
      make(
        "div",
        { class: `place ${style}` },
        make("b", {}, title),
        ...atMost(SHOWN_CHIPS, chips, "chip"),
      );
  };
  const shown = new Set([...places.keys(), ...[...places.values()].flat(), ...held, ...lost]);
  const rest = [...others, ...[...notes.keys()].filter((thing) => !shown.has(thing)).map(named)];
  const cards = [...places].map(([place, things]) =>
    card(place === here ? "here" : "", named(place), [
      ...(place === here ? [robot] : []),
      ...things.sort().map(named),
    ])
  );
  return [
    ...atMost(SHOWN_CARDS, cards.filter(Boolean), "place"),
    card("wide unknown", "Whereabouts unknown", [
      ...(here === null ? [robot] : []),
      ...[...lost].map(named),
    ]),
    card("wide", "Also", rest),
  ].filter(Boolean);
}

export function showBelief(state) {
  redraw(
    byId("world"),
    `${state.worldAt} ${byId("world-filter").value}`,
    () => worldCards(sortFacts(state)),
  );
  showMap(state);
}
