// What a graph costs: its totals, where the operations go, and a chart of its activations from first node to last.
import { bytesText, capped, code, counted, make, note, terms } from "./dom.js";
import { valueView, verdictView } from "./verdict.js";

/** @typedef {import("./daemon.js").Answer} Answer */
/** @typedef {{node?: string, op?: string, bytes: number}} Step */

const MOST_BARS = 240;
const FIRST_PARTS = 5;

/**
 * A number, a formula in the sizes that are left open, or null.
 * @param {number | string | null} amount
 * @param {"byte" | "FLOP"} noun
 */
function amountView(amount, noun) {
  if (amount === null) return "unknown";
  if (typeof amount === "string") return valueView(amount);
  return counted(amount, noun) + (noun === "byte" && amount >= 1024 ? ` (${bytesText(amount)})` : "");
}

/** @param {Step} step */
const stepText = ({ node, op, bytes }) => `${counted(bytes, "byte")} ${op ? `at ${node} (${op})` : "of inputs"}`;

/** @param {Step[]} steps */
const highest = (steps) => steps.reduce((top, step) => (Number(step.bytes) > Number(top.bytes) ? step : top));

/**
 * In a long graph a bar stands for several steps, and is as high as the highest.
 * @param {Step[]} steps
 */
function chartView(steps) {
  const size = Math.ceil(steps.length / MOST_BARS);
  const peak = highest(steps);
  const peakText = `Peak: ${stepText(peak)}`;
  const caption = make("figcaption", {}, peakText);
  const bars = Array.from({ length: Math.ceil(steps.length / size) }, (_, at) => {
    const step = highest(steps.slice(at * size, (at + 1) * size));
    const bar = make("span", step === peak ? { class: "peak" } : {});
    bar.style.setProperty("--height", `${(100 * step.bytes) / (Number(peak.bytes) || 1)}%`);
    bar.addEventListener("pointerenter", () => caption.replaceChildren(stepText(step)));
    return bar;
  });
  const plot = make("div", { class: "bars", role: "img", "aria-label": peakText }, ...bars);
  plot.addEventListener("mouseleave", () => caption.replaceChildren(peakText));
  const axis = make("div", { class: "axis" }, make("small", {}, "first node"), make("small", {}, "last node"));
  return make("figure", { class: "chart" }, make("small", {}, bytesText(peak.bytes)), plot, axis, caption);
}

/** @param {string} title @param {Answer[]} parts */
function partsView(title, parts) {
  if (!parts.length) return [];
  const rows = capped(parts, ({ name, share }) => terms([[`${(100 * share).toFixed(1)}%`, code(name)]]), FIRST_PARTS);
  return [make("h4", {}, title), make("dl", { class: "shares" }, ...rows)];
}

/** @param {Answer} cost */
export function costView(cost) {
  // Unless it is a yes, the card says why the figures are missing.
  const figures = ["flops", "flops_are_most", "parameter_bytes", "peak_activation_bytes", "state_bytes", "peak_node"];
  const omitted = [...figures, "by_operator", "by_module", "shares_at", "dimensions", "memory", "requires"];
  const card = cost.ok ? [] : [verdictView(cost, { title: "The cost is not certain", omitted })];
  if (!cost.by_operator || cost.ok === false) return card;
  const totals = terms([
    [cost.flops_are_most ? "operations, at most" : "operations", amountView(cost.flops, "FLOP")],
    ["parameters", amountView(cost.parameter_bytes, "byte")],
    ["peak activations", amountView(cost.peak_activation_bytes, "byte")],
  ]);
  if (cost.state_bytes !== 0) totals.push(...terms([["of which state", amountView(cost.state_bytes, "byte")]]));
  const samples = Object.entries(cost.shares_at).map(([name, size]) => `${name} = ${size}`).join(", ");
  return [
    make("h4", {}, "Cost"),
    make("dl", { class: "amounts" }, ...totals),
    ...card,
    samples ? note(`Some sizes are left open, so what follows is for ${samples}.`) : "",
    make("h4", {}, "Activations along the graph"),
    cost.memory ? chartView(cost.memory) : note("There is no chart, since not every tensor's size is known."),
    ...partsView("Operations by operator", cost.by_operator),
    ...partsView("Operations by module", cost.by_module),
  ];
}
