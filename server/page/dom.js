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

/** @param {number} number @param {string} noun */
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/**
 * Fills a group with a button for each choice. The last one pressed stays marked until `clearChoice`.
 * @param {HTMLElement} group
 * @param {[label: string, choose: () => void][]} choices
 */
export function offer(group, choices) {
  const buttons = choices.map(([label, choose]) => {
    const button = make("button", { type: "button", "aria-pressed": "false" }, label);
    button.addEventListener("click", () => {
      clearChoice(group);
      button.setAttribute("aria-pressed", "true");
      choose();
    });
    return button;
  });
  group.replaceChildren(...buttons);
  return buttons;
}

/** @param {HTMLElement} group */
export function clearChoice(group) {
  for (const button of group.children) button.setAttribute("aria-pressed", "false");
}
