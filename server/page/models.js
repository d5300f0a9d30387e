// Models: choosing one or two, and asking about them. The daemon judges; this view only sends and draws.
import { amend, go, recall } from "./address.js";
import { latest } from "./daemon.js";
import { counted, find, make } from "./dom.js";
import { chosen, dropped, halves, within } from "./files.js";
import { Panel } from "./panel.js";
import { askAbout } from "./ranges.js";
import { verdictView } from "./verdict.js";

/** @typedef {import("./daemon.js").Answer} Answer */
/** @typedef {import("./files.js").Choice} Choice */

const MOST_SUGGESTIONS = 500;

const comparison = find("#comparison", HTMLElement);
const sizeFields = find("#sizes", HTMLElement);
const search = find("#search", HTMLInputElement);

/**
 * `search`, and `dim.NAME` for each size. Sizes go by name, so both models and the next ones get them.
 * @type {import("./address.js").Values}
 */
let typed = {};

/** The old model and the new one. */
const panels = [0, 1].map((slot) => {
  return new Panel(slot, { search: () => search.value, size: (name) => typed[`dim.${name}`]?.trim(), redraw });
});

/** @param {string} name @param {string} value */
function type(name, value) {
  typed = Object.fromEntries(Object.entries({ ...typed, [name]: value }).filter(([, text]) => text));
  amend("models", typed);
}

// ---- Sizes and search ----

/** @param {Answer} dimension */
function sizeField({ name, input, axis, min, max }) {
  const range = max !== undefined ? `${min ?? "up"} to ${max}` : min !== undefined ? `${min} or more` : "";
  const field = make("input", { name, inputmode: "numeric", autocomplete: "off", placeholder: range, class: "code" });
  field.addEventListener("input", () => {
    type(`dim.${name}`, field.value);
    for (const panel of panels) panel.measure();
  });
  const place = make("small", {}, axis === undefined ? input : `${input}[${axis}]`);
  return make("label", {}, make("span", {}, `${name} `, place), field);
}

let drawnDimensions = "";

/** The fields are made anew only for other dimensions, since one may have the focus. */
function redraw() {
  const all = panels.flatMap((panel) => panel.dimensions);
  const dimensions = all.filter(({ name }, at) => all.findIndex((other) => other.name === name) === at);
  if (drawnDimensions !== JSON.stringify(dimensions)) sizeFields.replaceChildren(...dimensions.map(sizeField));
  drawnDimensions = JSON.stringify(dimensions);
  for (const field of sizeFields.querySelectorAll("input")) field.value = typed[`dim.${field.name}`] ?? "";
  find("#sizes-part", HTMLElement).hidden = !dimensions.length;
  find("#search-part", HTMLElement).hidden = !panels.some(({ model }) => model?.ok);
}

search.addEventListener("input", () => {
  type("search", search.value);
  for (const panel of panels) panel.showTensors();
});

// ---- Comparing ----

/** @param {import("./daemon.js").Job} job */
async function compare(job) {
  let [older, newer] = panels.map(({ choice }) => choice);
  if (!older || !newer) return undefined;
  const [oldName, newName] = [older, newer].map(({ files }) => [...files.keys()][0].split("/")[0]);
  if (oldName === newName) [older, newer] = [within(older, "old"), within(newer, "new")];
  const request = { old: { file: older.path }, new: { file: newer.path } };
  return askAbout("compat", request, new Map([...older.files, ...newer.files]), job);
}

/** @param {Answer | undefined} answer */
function showComparison(answer) {
  comparison.replaceChildren();
  if (!answer) return;
  const counts = Object.entries(answer.compared ?? {}).filter(([, count]) => count);
  const compared = counts.map(([noun, count]) => counted(count, noun.slice(0, -1))).join(", ") || "nothing";
  comparison.append(verdictView(answer.compared ? { ...answer, compared } : answer, { yes: "Yes: nothing broke" }));
}

const refreshComparison = latest(comparison, compare, showComparison, showComparison);

// ---- Choosing ----

/** Questions are answered in the order of asking, so the quickest come first. */
export function refresh() {
  for (const panel of panels) panel.list();
  refreshComparison();
  for (const panel of panels) panel.verify();
}

/** @param {import("./address.js").Values} values */
export function open(values) {
  typed = values;
  search.value = values.search ?? "";
  for (const panel of panels) panel.showTensors();
  redraw();
  refresh();
}

/** @param {Choice | undefined} choice @param {number} slot */
function showSlot(choice, slot) {
  const paths = [...(choice?.files.keys() ?? [])].slice(0, MOST_SUGGESTIONS);
  find(`#slot-${slot} .held`, HTMLElement).hidden = !choice;
  find(`#slot-${slot} .path`, HTMLInputElement).value = choice?.path ?? "";
  find(`#slot-${slot} datalist`, HTMLElement).replaceChildren(...paths.map((path) => new Option(path)));
  find(`#slot-${slot} .split`, HTMLElement).hidden = !(choice && halves(choice).length);
}

/** @param {(Choice | undefined)[]} choices */
function hold(choices) {
  choices.forEach((choice, slot) => {
    showSlot(choice, slot);
    if (choice !== panels[slot].choice) panels[slot].hold(choice);
  });
  find("#comparison-part", HTMLElement).hidden = !choices.every(Boolean);
  showComparison(undefined);
  refresh();
}

/** @param {number} slot @param {Choice | undefined} choice */
const place = (slot, choice) => hold(panels.map((panel, at) => (at === slot ? choice : panel.choice)));

panels.forEach((panel, slot) => {
  for (const kind of ["files", "folder"]) {
    const input = find(`#slot-${slot} .${kind}`, HTMLInputElement);
    input.addEventListener("change", () => {
      if (input.files?.length) place(slot, chosen(input.files));
      input.value = "";
    });
  }
  const path = find(`#slot-${slot} .path`, HTMLInputElement);
  path.addEventListener("change", () => place(slot, panel.choice && { ...panel.choice, path: path.value }));
  find(`#slot-${slot} .split`, HTMLElement).addEventListener("click", () => {
    if (panel.choice) hold(halves(panel.choice));
  });
  find(`#slot-${slot} .remove`, HTMLElement).addEventListener("click", () => {
    place(slot, undefined);
    find(`#slot-${slot} .files`, HTMLElement).focus();
  });
});
find("#swap", HTMLElement).addEventListener("click", () => hold(panels.map(({ choice }) => choice).reverse()));

// A file may be dropped anywhere on the page. Outside a slot, it takes the first that is free.
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", async (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  const target = event.target instanceof Element && event.target.closest(".slot");
  const slot = Number(target ? target.id === "slot-1" : Boolean(panels[0].choice));
  if (comparison.closest("section")?.hidden) go(recall("models"), "models");
  try {
    place(slot, await dropped(event.dataTransfer));
  } catch (error) {
    place(slot, undefined);
    panels[slot].part("summary").append(verdictView({ title: "The folder cannot be listed", detail: `${error}` }));
  }
});
