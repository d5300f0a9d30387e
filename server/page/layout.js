// Layout: a tensor's elements drawn twice, as they are indexed and as they lie in memory.
import { amend, go } from "./address.js";
import { ask, latest } from "./daemon.js";
import { choose, code, counted, find, make, markChoice, note, offer, terms } from "./dom.js";
import { verdictView } from "./verdict.js";

/** @typedef {import("./daemon.js").Answer} Answer */
/** @typedef {{index: number[], offset: number}} Cell */

const MOST_CELLS = 192;
const EXAMPLES = [
  ["Contiguous", "f32[1,3,2,4]", ""],
  ["Channels last", "f32[1,3,2,4]", "channels_last"],
  ["Transposed", "f32[3,4]{strides=[1,3]}", ""],
  ["Sliced", "f32[3,2]{strides=[6,2]}", ""],
  ["Expanded", "f32[3,4]{strides=[0,1]}", ""],
  ["A batch of images", "u8[8,3,224,224]", "channels_last"],
];

const input = find("#tensor", HTMLInputElement);
const format = find("#memory-format", HTMLSelectElement);
const examples = find("#layouts", HTMLElement);
const facts = find("#layout-facts", HTMLElement);
const drawing = find("#drawing", HTMLElement);

/** @param {import("./daemon.js").Job} job @returns {Promise<Answer>} with a `remark` if the strides are not as typed */
async function load(job) {
  const [type, chosen] = [input.value, format.value];
  const typed = await ask("tensor", { type }, job);
  // Strides that are partly unknown leave no trace in the type, so only the text shows that some were typed.
  const hasStrides = /stride|\]\s*\[/.test(type);
  if (!typed.ok || (!chosen && (typed.strides || typed.rank === null))) return typed;
  if (!chosen && hasStrides) return { ...typed, remark: "Not all strides are known: ? and -1 both mean unknown." };
  const laidOut = await ask("tensor", { type, memory_format: chosen || "contiguous_format" }, job);
  if (!laidOut.ok || (chosen && !hasStrides)) return laidOut;
  const replaced = `The strides that you typed are replaced by those of ${chosen}. Choose "as written" to see yours.`;
  return { ...laidOut, remark: chosen ? replaced : "No strides were given, so it is taken to be contiguous." };
}

/**
 * The sizes of a corner that is small enough to draw.
 * @param {number[]} shape
 */
function corner(shape) {
  const sizes = shape.map((size) => Math.min(size, MOST_CELLS));
  while (sizes.reduce((count, size) => count * size, 1) > MOST_CELLS) sizes[sizes.indexOf(Math.max(...sizes))]--;
  return sizes;
}

/**
 * In row-major order of their indices.
 * @param {number[]} sizes
 * @param {number[]} strides
 */
function cellsOf(sizes, strides) {
  /** @type {Cell[]} */
  let cells = [{ index: [], offset: 0 }];
  sizes.forEach((size, axis) => {
    const steps = [...Array(size).keys()];
    cells = cells.flatMap(({ index, offset }) => {
      return steps.map((at) => ({ index: [...index, at], offset: offset + at * strides[axis] }));
    });
  });
  return cells;
}

/**
 * Images are coloured by channel, and anything else by its first index.
 * @param {number} rank
 */
const colourAxis = (rank) => (rank >= 4 ? 1 : 0);

/** @param {"td" | "span"} tag @param {Cell} cell @param {string} text */
function cellView(tag, { index, offset }, text) {
  const view = make(tag, { class: "element", "data-offset": `${offset}`, title: `[${index}] is at ${offset}` }, text);
  view.style.setProperty("--hue", `${215 + 137 * (index[colourAxis(index.length)] ?? 0)}`);
  return view;
}

/** @template Item @param {Item[]} items @param {number} size */
function chunks(items, size) {
  return Array.from({ length: items.length / size }, (_, at) => items.slice(at * size, (at + 1) * size));
}

/**
 * A table for each matrix of the last two axes.
 * @param {Cell[]} cells
 * @param {number[]} sizes
 */
function slicesView(cells, sizes) {
  const rows = chunks(cells, sizes.at(-1) ?? 1);
  const tables = chunks(rows, sizes.at(-2) ?? 1).map((slice) => {
    const place = slice[0][0].index.map((at, axis) => (axis < sizes.length - 2 ? at : ":"));
    const lines = slice.map((row) => make("tr", {}, ...row.map((cell) => cellView("td", cell, `${cell.offset}`))));
    return make("div", { class: "scroll" }, make("table", {}, make("caption", {}, `[${place.join(", ")}]`), ...lines));
  });
  return make("div", { class: "slices" }, ...tables);
}

/** @param {Cell[]} cells @param {string} between what lies where no cell does */
function memoryView(cells, between) {
  const list = make("ol", { class: "memory" });
  /** @param {number} offset @param {HTMLElement[]} contents */
  const add = (offset, contents) => list.append(make("li", {}, make("small", {}, `${offset}`), ...contents));
  let next = 0;
  for (const offset of [...new Set(cells.map((cell) => cell.offset))].sort((one, other) => one - other)) {
    if (offset > next) add(next, [make("span", { class: "gap" }, `${offset - next} ${between}`)]);
    const here = cells.filter((cell) => cell.offset === offset);
    add(offset, here.map((cell) => cellView("span", cell, cell.index.join() || "()")));
    next = offset + 1;
  }
  return list;
}

/** @param {Answer} answer */
function drawingView({ type: { shape }, strides }) {
  if (!strides || ![...shape, ...strides].every(Number.isSafeInteger)) {
    return [note("To draw it, give every size and stride as a number below 2^53.")];
  }
  if (shape.includes(0)) return [note("It has no elements.")];
  const sizes = corner(shape);
  const cells = cellsOf(sizes, strides);
  if (!cells.every(({ offset }) => Number.isSafeInteger(offset))) return [note("Its strides are too large to draw.")];
  const whole = sizes.every((size, axis) => size === shape[axis]);
  const cut = whole ? "" : ` Only [${sizes.map((size) => `:${size}`).join(", ")}] is drawn.`;
  return [
    make("h3", {}, "As it is indexed"),
    note(`Each element shows its offset in memory.${cut}`),
    slicesView(cells, sizes),
    make("h3", {}, "As it lies in memory"),
    note("Each offset shows the index of its element. Elements that share one are stacked."),
    memoryView(cells, whole ? "unused" : "more"),
  ];
}

/** @param {Answer} answer */
function factsView(answer) {
  /** @param {number | string | null} size */
  const bytes = (size) => (size === null || typeof size === "string" ? `${size ?? "?"} bytes` : counted(size, "byte"));
  const traits = ["contiguous", "channels_last", "channels_last_3d", "dense"].filter((trait) => answer[trait]);
  const layout = traits.join(", ") || (answer.dense === false ? "with gaps or overlaps" : "unknown");
  const rows = terms([
    ["type", code(answer.text)],
    ["data", bytes(answer.nbytes)],
    ["storage", bytes(answer.storage_nbytes)],
  ]);
  const remark = answer.remark ? note(answer.remark) : "";
  return make("div", { class: "verdict" }, make("strong", {}, `Layout: ${layout}`), remark, make("dl", {}, ...rows));
}

/** @param {Answer} answer */
function show(answer) {
  facts.replaceChildren(answer.ok ? factsView(answer) : verdictView(answer));
  drawing.replaceChildren(...(answer.ok ? drawingView(answer) : []));
}

export const refresh = latest(facts, load, show, show);

const values = () => ({ tensor: input.value, format: format.value });

function changed() {
  markChoice(examples, EXAMPLES.findIndex(([, type, chosen]) => type === input.value && chosen === format.value));
  refresh();
}

/** @param {import("./address.js").Values} given */
export function open(given) {
  input.value = given.tensor ?? EXAMPLES[0][1];
  choose(format, given.format, "");
  changed();
}

offer(examples, EXAMPLES.map(([label, tensor, chosen]) => [label, () => go({ tensor, format: chosen })]));
format.addEventListener("change", () => go(values()));
input.addEventListener("input", () => {
  amend("layout", values());
  changed();
});

drawing.addEventListener("pointerover", ({ target }) => {
  const offset = target instanceof Element ? target.getAttribute("data-offset") : null;
  for (const view of drawing.querySelectorAll(".element")) {
    view.classList.toggle("lit", view.getAttribute("data-offset") === offset);
  }
});
