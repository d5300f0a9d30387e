// Models: a file's interface and whether its graph runs, and what broke between two files.
import { ask, latest } from "./daemon.js";
import { code, counted, find, make, terms } from "./dom.js";
import { compact, isJson } from "./json.js";
import { verdictView } from "./verdict.js";

/** @typedef {import("./daemon.js").Answer} Answer */

const MOST_ENTRIES = 2000;
const FORMATS_WITH_GRAPHS = ["onnx", "pt2", "coreml"];

/**
 * The old file and the new one.
 * @type {(File | undefined)[]}
 */
const files = [undefined, undefined];
const panels = [find("#model-0", HTMLElement), find("#model-1", HTMLElement)];
const comparison = find("#comparison", HTMLElement);

/**
 * What `shaped model --json` wrote. It is compared as it stands.
 * @param {File} file
 */
const isSaved = (file) => file.name.toLowerCase().endsWith(".json");

/** @param {File} file @param {AbortSignal} signal */
async function inspect(file, signal) {
  if (isSaved(file)) return { file };
  const model = await ask("model", file, signal);
  const hasGraph = FORMATS_WITH_GRAPHS.includes(model.format);
  return { file, model, report: hasGraph ? await ask("verify?values=false", file, signal) : undefined };
}

/** @typedef {{file: File, model?: Answer, report?: Answer}} Inspection */

/** @param {File} file @returns {Promise<string>} */
const base64 = (file) => new Promise((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve(String(reader.result).replace(/^.*,/, ""));
  reader.onerror = () => reject(reader.error);
  reader.readAsDataURL(file);
});

/**
 * A side of `compat`. An ONNX file goes whole, since its outputs are inferred where it declares them vaguely.
 * @param {Inspection} inspection
 */
async function side({ file, model }) {
  if (model?.format === "onnx") return `{"base64":"${await base64(file)}"}`;
  // Each type goes as its `text`, since parsing may have rounded a large bound in its object.
  if (model) return JSON.stringify(model, (key, value) => (key === "type" ? undefined : value));
  const text = await file.text();
  if (!isJson(text)) throw new Error(`${file.name} is not JSON, so it is no saved interface`);
  return compact(text);
}

/**
 * A batch may be as large as an upload, where a request may not.
 * @param {Inspection[]} pair
 * @param {AbortSignal} signal
 */
async function compare(pair, signal) {
  const unread = pair.find(({ model }) => model && !model.ok);
  if (unread) return { title: "Not compared", detail: `${unread.file.name} could not be read.` };
  const [older, newer] = await Promise.all(pair.map(side));
  return ask("batch", `{"query":"compat","request":{"old":${older},"new":${newer}}}`, signal);
}

/** @param {AbortSignal} signal */
async function load(signal) {
  const inspections = await Promise.all(files.map((file) => file && inspect(file, signal)));
  const [older, newer] = inspections;
  return { inspections, answer: older && newer && (await compare([older, newer], signal)) };
}

/**
 * A tensor's strides, device and the like are left to the tooltip.
 * @param {Answer} entry
 */
function typeView({ type, text, shapes, image }) {
  const brief = type.kind === "tensor" ? text.replace(/\]\{[^{}]*\}$/, "]") : text;
  const parts = [brief, image, shapes && `one of ${JSON.stringify(shapes)}`];
  return make("code", { title: text }, parts.filter(Boolean).join(" "));
}

/** @param {string} noun @param {Answer[]} entries */
function entriesView(noun, entries) {
  if (!entries.length) return "";
  const rows = terms(entries.slice(0, MOST_ENTRIES).map((entry) => [code(entry.name ?? "(unnamed)"), typeView(entry)]));
  const title = counted(entries.length, noun) + (entries.length > MOST_ENTRIES ? `; the first ${MOST_ENTRIES}` : "");
  return make("details", entries.length > 12 ? {} : { open: "" }, make("summary", {}, title), make("dl", {}, ...rows));
}

/** @param {Answer} report */
function reportView(report) {
  if (report.ok === undefined) return verdictView(report);
  const title = report.ok ? "The graph can run" : report.ok === null ? "Cannot tell" : "The graph is wrong";
  return verdictView(report, title, make("p", {}, `${report.checked} of ${counted(report.nodes, "node")} checked`));
}

/** @param {Inspection} inspection */
function inspectionView({ file, model, report }) {
  const heading = make("h3", {}, file.name);
  if (!model) return [heading, make("p", { class: "quiet" }, "Taken as a saved interface. Add a model to compare.")];
  if (!model.ok) return [heading, verdictView(model)];
  const totals = [model.format];
  if (model.parameters !== null) totals.push(counted(model.parameters, "parameter"));
  if (model.nbytes !== null) totals.push(counted(model.nbytes, "byte"));
  const lists = ["input", "output", "state", "weight"].map((noun) => entriesView(noun, model[`${noun}s`]));
  return [heading, make("p", {}, totals.join(" · ")), ...lists, report ? reportView(report) : ""];
}

/** @param {Answer} answer */
function comparisonView(answer) {
  if (!answer.compared) return verdictView(answer);
  const counts = Object.entries(answer.compared).filter(([, count]) => count);
  const compared = counts.map(([noun, count]) => counted(count, noun.slice(0, -1))).join(", ") || "nothing";
  const broke = answer.breaks.length ? `No: ${counted(answer.breaks.length, "break")}` : undefined;
  const title = answer.ok ? "Yes: nothing broke" : broke;
  return verdictView(answer, title, make("p", {}, `Compared ${compared}.`));
}

export const refresh = latest(
  find("#view-models .results", HTMLElement),
  load,
  ({ inspections, answer }) => {
    inspections.forEach((one, index) => panels[index].replaceChildren(...(one ? inspectionView(one) : [])));
    find("#comparison-part", HTMLElement).hidden = !answer;
    comparison.replaceChildren(answer ? comparisonView(answer) : "");
  },
  (problem) => {
    find("#comparison-part", HTMLElement).hidden = true;
    panels[0].replaceChildren(verdictView(problem));
    panels[1].replaceChildren();
  },
);

/**
 * One file goes in the given slot, and two fill both.
 * @param {number} slot
 * @param {(File | undefined)[]} given
 */
function place(slot, given) {
  if (given.length > 1) [files[0], files[1]] = given;
  else if (given.length) files[slot] = given[0];
  files.forEach((file, index) => {
    find(`#slot-${index} span`, HTMLElement).textContent = file?.name ?? "";
    find(`#slot-${index} button`, HTMLElement).hidden = !file;
  });
  refresh();
}

for (const slot of [0, 1]) {
  const input = find(`#slot-${slot} input`, HTMLInputElement);
  input.addEventListener("change", () => {
    place(slot, [...(input.files ?? [])]);
    input.value = "";
  });
  find(`#slot-${slot} button`, HTMLElement).addEventListener("click", () => {
    place(slot, [undefined]);
    input.focus();
  });
}
find("#swap", HTMLElement).addEventListener("click", () => place(0, [files[1], files[0]]));

// A file may be dropped anywhere on the page. Outside a slot, it takes the first that is free.
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", () => document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer?.files.length) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  const slot = event.target instanceof Element && event.target.closest(".slot");
  location.hash = "models";
  place(Number(slot ? slot.id === "slot-1" : Boolean(files[0])), [...event.dataTransfer.files]);
});
