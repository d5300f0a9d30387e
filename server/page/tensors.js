// A model's interface: its totals, and its tensors as the command folds them or as a search finds them.
import { bytesText, capped, code, counted, make, note } from "./dom.js";

/** @typedef {import("./daemon.js").Answer} Answer */

const NOUNS = ["input", "output", "state", "weight"];
const FIRST_ROWS = 200;

/** @param {Answer} row */
function rowView({ name, text, note: remark }) {
  const type = make("dd", {}, code(text), remark ? make("small", {}, ` ${remark}`) : "");
  return [make("dt", {}, code(name || "(unnamed)")), type];
}

/**
 * An entry as a row. As in a folded one, a tensor's strides, device and the like are left out.
 * @param {Answer} entry
 */
function rowOf({ name, type, text, encoding }) {
  const outline = type.kind === "tensor" ? text.replace(/\]\{[^{}]*\}$/, "]") : text;
  return { name, text: encoding ? `${outline} as ${encoding}` : outline };
}

/** @param {string} title @param {Answer[]} rows */
function tableView(title, rows) {
  if (!rows.length) return [];
  const list = make("dl", {}, ...capped(rows, rowView, FIRST_ROWS));
  return [make("details", { open: "" }, make("summary", {}, title), list)];
}

/**
 * The default function's tensors, and then those of any others.
 * @param {Answer} model
 * @returns {{noun: string, where: string, entries: Answer[], folded?: Answer[]}[]}
 */
const tablesOf = (model) => [model, ...(model.functions ?? [])].flatMap((one) => NOUNS.map((noun) => ({
  noun,
  where: one.function && noun !== "weight" ? ` of ${one.function}` : "",
  entries: one[`${noun}s`] ?? [],
  folded: one.folded?.[`${noun}s`],
})));

/**
 * With a search, each tensor whose name or type has all of its words.
 * @param {Answer} model
 * @param {string} search
 */
export function tensorsView(model, search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const views = tablesOf(model).flatMap(({ noun, where, entries, folded }) => {
    const title = counted(entries.length, noun) + where;
    if (!words.length) return tableView(title, folded ?? entries.map(rowOf));
    const found = entries.map(rowOf).filter(({ name = "", text }) => {
      const line = `${name} ${text}`.toLowerCase();
      return words.every((word) => line.includes(word));
    });
    return tableView(`${found.length.toLocaleString("en")} of ${title}`, found);
  });
  return views.length ? views : [note(words.length ? "No tensor has those words." : "It names no tensors.")];
}

/** @param {Answer} model */
export function totalsView({ format, parameters, nbytes }) {
  const totals = format ? [format] : [];
  if (parameters !== null) totals.push(counted(parameters, "parameter"));
  if (nbytes !== null) totals.push(bytesText(nbytes));
  return make("p", { class: "totals" }, totals.join(" · "));
}
