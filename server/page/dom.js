// Making and finding elements. Text always enters the page as text, never as markup.

/** @typedef {Node | string} Content */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Content[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * @template {Element} Kind
 * @param {string} selector
 * @param {new () => Kind} kind
 */
export function find(selector, kind) {
  const element = document.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`);
  return element;
}

/** @param {string} text */
export const code = (text) => make("code", {}, text);

/**
 * Sets what stands between backquotes as code.
 * @param {string} text
 */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? code(part) : part));

/**
 * The terms and descriptions of a `dl`.
 * @param {[Content, Content][]} rows
 */
export const terms = (rows) => rows.flatMap(([term, value]) => [make("dt", {}, term), make("dd", {}, value)]);

/** @param {string} text */
export const note = (text) => make("p", { class: "quiet" }, text);

/**
 * "1,234 tensors". The number is taken as it prints, so a large one is not rounded.
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  const digits = `${number}`.replace(/\B(?=(\d{3})+$)/g, ",");
  return `${digits} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * "120 bytes", "3.9 MiB".
 * @param {number} count
 */
export function bytesText(count) {
  const power = Math.min(Math.floor(Math.log2(count) / 10), 6);
  return power > 0 ? `${(count / 1024 ** power).toFixed(1)} ${"KMGTPE"[power - 1]}iB` : counted(count, "byte");
}

/**
 * Views of the first items, and a button that adds the next ones in its own place.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Element | Element[]} view
 * @returns {Element[]}
 */
export function capped(items, view, most = 50) {
  const views = items.slice(0, most).flatMap((item) => view(item));
  if (items.length <= most) return views;
  const rest = items.slice(most);
  const button = make("button", { type: "button", class: "more" }, `Show more (${counted(rest.length, "other")})`);
  button.addEventListener("click", () => button.replaceWith(...capped(rest, view, Math.min(4 * most, 2000))));
  return [...views, button];
}

/**
 * Fills a group with a button for each choice.
 * @param {HTMLElement} group
 * @param {[label: string, choose: () => void][]} choices
 */
export function offer(group, choices) {
  group.replaceChildren(...choices.map(([label, choose]) => {
    const button = make("button", { type: "button", "aria-pressed": "false" }, label);
    button.addEventListener("click", choose);
    return button;
  }));
}

/** @param {HTMLElement} group @param {number} chosen the button to mark; -1 for none */
export function markChoice(group, chosen) {
  [...group.children].forEach((button, index) => button.setAttribute("aria-pressed", `${index === chosen}`));
}

/**
 * An address may name an option that there is not.
 * @param {HTMLSelectElement} select
 * @param {string | undefined} value
 * @param {string} otherwise
 */
export function choose(select, value, otherwise) {
  select.value = [...select.options].find((option) => option.value === value)?.value ?? otherwise;
}
