// The controls that upset the built-in simulator.

import { byId, make, onSubmit, redraw } from "../dom.js";
import { completeConditions } from "../editor/completion.js";

export class SimulatorPanel {
  #names = null; // for completion

  constructor(page) {
    const { link } = page;
    this.page = page;
    const send = async (command, fields) => {
      const isDone = await link.send(command, fields);
      if (isDone) page.goTo(Infinity);
      return isDone;
    };
    onSubmit(
      "move-form",
      () => send("move", { thing: byId("thing").value, place: byId("place").value }),
    );
    onSubmit("fact-form", async () => {
      if (await send("set_fact", { text: byId("fact").value, seen: byId("fact-seen").checked })) {
        byId("fact").value = "";
      }
    });
    byId("fail").onclick = () => send("fail");
    byId("fact").addEventListener(
      "focus",
      async () => (this.#names = await link.ask("palette").catch(() => null)),
    );
    completeConditions(byId("fact"), () => this.#names && { ...this.#names, variables: {} });
  }

  show() {
    const { movable } = this.page.link.controls;
    const { places } = this.page.history.head.scene;
    const options = (names) => () => names.map((name) => make("option", { value: name }, name));
    byId("upset-tab").hidden = !movable;
    redraw(byId("thing"), movable?.length, options(movable ?? []));
    redraw(byId("place"), places.length, options(places));
  }
}
