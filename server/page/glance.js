// On a narrow screen the answer may be far from what is being edited, so its first words stay at the top.
import { find, make } from "./dom.js";

const bar = find("#glance", HTMLButtonElement);

/** Those of one region of the view: the first that has any, in the order of `data-glance`. */
function cards() {
  const regions = [...document.querySelectorAll("section:not([hidden]) [data-glance]")];
  regions.sort((one, other) => Number(one.getAttribute("data-glance")) - Number(other.getAttribute("data-glance")));
  return regions.map((region) => [...region.querySelectorAll(":scope > .verdict")]).find((some) => some.length) ?? [];
}

/** @param {Element} card @param {boolean} isAlone leaves room for more than its first words */
function gist(card, isAlone) {
  const more = (isAlone && card.querySelector("p, dd")?.textContent) || "";
  return make("span", { class: card.className }, make("strong", {}, card.firstChild?.textContent ?? ""), ` ${more}`);
}

function update() {
  const all = cards();
  bar.replaceChildren(...all.map((card) => gist(card, all.length === 1)));
}

const watched = { subtree: true, childList: true, attributeFilter: ["hidden"] };
new MutationObserver(update).observe(find("main", HTMLElement), watched);
bar.addEventListener("click", () => cards()[0]?.scrollIntoView({ block: "start" }));
