// Promotion: each framework's table of result dtypes, marked where they disagree.
import { amend, go } from "./address.js";
import { askAll, latest } from "./daemon.js";
import { choose, counted, find, make } from "./dom.js";
import { FRAMEWORKS, verdictView } from "./verdict.js";

/** @typedef {import("./daemon.js").Answer} Answer */

const DTYPES = ["b8", "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "bf16", "f16", "f32", "f64", "c64", "c128"];
const OPERANDS = [...DTYPES, "int", "float", "complex"];

const left = find("#left", HTMLSelectElement);
const right = find("#right", HTMLSelectElement);
const x64 = find("#x64", HTMLInputElement);
const zeroDim = find("#zero-dim", HTMLInputElement);
const pair = find("#pair", HTMLElement);
const tables = find("#tables", HTMLElement);

/**
 * The side-by-side answer for each cell, row by row.
 * @type {Answer[]}
 */
let answers = [];

/** @param {import("./daemon.js").Job} job */
async function load(job) {
  /** @param {string} name @param {string} shape */
  const operand = (name, shape) => (DTYPES.includes(name) ? name + shape : name);
  const requests = OPERANDS.flatMap((row) => OPERANDS.map((column) => ({
    operands: [operand(row, "[1]"), operand(column, zeroDim.checked ? "[]" : "[1]")],
    x64: x64.checked,
  })));
  const cells = await askAll("promote", requests, job);
  const results = new Set(cells.flatMap((cell) => FRAMEWORKS.flatMap(([key]) => cell[key].dtype ?? [])));
  const dtypes = await askAll("dtype", [...results].map((dtype) => ({ dtype })), job);
  return { cells, shortNames: new Map(dtypes.map(({ dtype, names }) => [dtype, names.short])) };
}

/**
 * A refusal is an opinion, and "cannot tell" is none.
 * @param {Answer} cell
 */
const opinions = (cell) => FRAMEWORKS.flatMap(([key]) => (cell[key].ok === null ? [] : [cell[key].dtype]));

/** @param {Answer} cell */
const differs = (cell) => new Set(opinions(cell)).size > 1;

/** @param {number} at @param {string} framework @param {Map<string, string>} shortNames */
function cellView(at, framework, shortNames) {
  const { ok, dtype, weak } = answers[at][framework];
  const text = ok ? `${shortNames.get(dtype) ?? dtype}${weak ? "*" : ""}` : ok === null ? "?" : "×";
  const view = make("td", { "data-cell": `${at}` }, text);
  if (ok !== null && differs(answers[at])) {
    const alone = opinions(answers[at]).filter((opinion) => opinion === dtype).length === 1;
    view.className = alone ? "differs alone" : "differs";
    view.title = alone ? "No other framework gives this" : "The frameworks disagree";
  }
  return view;
}

/** @param {string} framework @param {string} title @param {Map<string, string>} shortNames */
function tableView(framework, title, shortNames) {
  const head = make("tr", {}, make("th", {}, "+"), ...OPERANDS.map((name) => make("th", { scope: "col" }, name)));
  const rows = OPERANDS.map((name, row) => {
    const cells = OPERANDS.map((_, column) => cellView(row * OPERANDS.length + column, framework, shortNames));
    return make("tr", {}, make("th", { scope: "row" }, name), ...cells);
  });
  const table = make("table", { id: `table-${framework}`, class: "promotions" }, head, ...rows);
  const region = make("div", { class: "scroll", role: "region", "aria-label": title, tabindex: "0" }, table);
  return [make("h3", {}, title), region];
}

function showPair() {
  const at = left.selectedIndex * OPERANDS.length + right.selectedIndex;
  if (!answers[at]) return;
  pair.replaceChildren(...FRAMEWORKS.map(([key, title]) => {
    const { ok, dtype, rule, reason = rule, fix } = answers[at][key];
    const result = dtype ?? (ok === null ? "cannot tell" : "refused");
    return verdictView({ ok, reason, ...(fix && { fix }) }, { title: `${title}: ${result}` });
  }));
  for (const cell of tables.querySelectorAll("td")) cell.classList.toggle("chosen", cell.dataset.cell === `${at}`);
}

export const refresh = latest(
  tables,
  load,
  ({ cells, shortNames }) => {
    answers = cells;
    const count = `They disagree on ${cells.filter(differs).length} of ${counted(cells.length, "pair")}.`;
    const views = FRAMEWORKS.flatMap(([key, title]) => tableView(key, title, shortNames));
    tables.replaceChildren(make("p", { class: "legend" }, count), ...views);
    showPair();
  },
  (problem) => {
    answers = [];
    pair.replaceChildren(verdictView(problem));
    tables.replaceChildren();
  },
);

/** @param {import("./address.js").Values} given */
export function open(given) {
  choose(left, given.row, "i32");
  choose(right, given.column, "f16");
  x64.checked = given.x64 === "true";
  zeroDim.checked = given.zero_dim === "true";
  refresh();
}

const values = () => ({ row: left.value, column: right.value, x64: `${x64.checked}`, zero_dim: `${zeroDim.checked}` });

function pairChanged() {
  amend("promotion", values());
  showPair();
}

for (const select of [left, right]) {
  select.append(...OPERANDS.map((name) => new Option(name)));
  select.addEventListener("change", pairChanged);
}
for (const box of [x64, zeroDim]) box.addEventListener("change", () => go(values()));

tables.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement && target.dataset.cell)) return;
  left.selectedIndex = Math.floor(Number(target.dataset.cell) / OPERANDS.length);
  right.selectedIndex = Number(target.dataset.cell) % OPERANDS.length;
  pairChanged();
});
