// The tabs of the side panel.

import { byId } from "../dom.js";

export function openTab(id) {
  for (const tab of byId("tabs").children) {
    const panel = byId(tab.getAttribute("aria-controls"));
    panel.hidden = panel.id !== id;
    tab.ariaSelected = !panel.hidden;
  }
}

export function listenToTabs(onChange) {
  for (const tab of byId("tabs").children) {
    tab.onclick = () => {
      openTab(tab.getAttribute("aria-controls"));
      onChange();
    };
  }
  openTab("run-tab");
}
