// An answer or a problem as a card. Every member is shown unless it is named here, so a new one is never lost.
import { capped, code, counted, make, terms } from "./dom.js";
import { isContainer, write } from "./json.js";

/** @typedef {import("./daemon.js").Answer} Answer */
/** @typedef {import("./dom.js").Content} Content */

export const FRAMEWORKS = Object.entries({ torch: "PyTorch", jax: "JAX", numpy: "NumPy" });

/** Members that the card's first lines give, or that another member says better. */
const UNSAID = new Set([
  "ok", "reason", "detail", "title", "status", "waiting", "path", "paths", "pointer", "column", "agree", "canonical",
  "type", "returns", "values", "version", "stride_properties", "checked", "skipped", "folded",
]);

/** Members that list findings, with their headings. */
const LISTS = new Map(Object.entries({
  breaks: "", errors: "", overloads: "", results: "", unchecked: "Cannot tell", assumed: "Assumed", waived: "Waived",
}));

/** A check, or a finding about a repository, has a verdict of its own. */
const RESULT_HEADINGS = new Map([[true, "Note"], [null, "Cannot tell"]]);

const LABELS = new Map([...FRAMEWORKS, ["text", "result"], ["texts", "result"], ["branches", "a branch requires"]]);
const LONGEST_VALUE = 300;

/** @param {Answer} answer */
export const outcome = ({ ok }) => (ok ? "yes" : ok === false ? "no" : ok === null ? "unknown" : "problem");

/**
 * A long formula is cut short until it is opened.
 * @param {unknown} value
 */
export function valueView(value) {
  const text = typeof value === "string" ? value : write(value);
  if (text.length <= LONGEST_VALUE) return code(text);
  return make("details", { class: "long" }, make("summary", {}, code(`${text.slice(0, 60)}…`)), code(text));
}

/**
 * A member's value, or one item of it: a condition, a tensor, a case, a framework's own answer, or plain JSON.
 * @param {any} item
 * @returns {Content[]}
 */
function itemView(item) {
  if (item?.condition) return [valueView(item.condition), item.node ? make("small", {}, ` at ${item.node}`) : ""];
  if (item?.requires && !("ok" in item)) return [listView(item.requires)];
  if (item?.when && item.outputs) return ["where ", code(item.when), listView(item.outputs)];
  if (item?.text) return [code(`${item.name ? `${item.name}: ` : ""}${item.brief ?? item.text}`)];
  if (item?.ok === undefined) return [valueView(item)];
  return item.ok ? [code(item.dtype), item.weak ? ", weakly typed" : ""] : [item.reason];
}

/** @param {unknown[]} items */
const listView = (items) => make("div", {}, ...capped(items, (item) => make("div", {}, ...itemView(item))));

/** @param {Answer} answer @param {string} name @returns {Content} */
function memberView(answer, name) {
  const value = answer[name];
  if (name === "nodes") return `${answer.checked} of ${value} checked`;
  if (name === "fix" || name === "needs" || name === "rule") return value;
  // These hold the user's own JSON, or sizes.
  if (["args", "kwargs", "dims", "bindings", "shape", "strides"].includes(name)) return valueView(value);
  return listView(Array.isArray(value) ? value : [value]);
}

/** @param {Answer} answer @param {string[]} omitted */
function facts(answer, omitted) {
  const names = Object.keys(answer).filter((name) => {
    const isEmpty = isContainer(answer[name]) && !Object.keys(answer[name]).length && name !== "shape";
    const hasTexts = name === "outputs" && answer.texts;
    return !(UNSAID.has(name) || LISTS.has(name) || omitted.includes(name) || isEmpty || hasTexts);
  });
  return make("dl", {}, ...terms(names.map((name) => [LABELS.get(name) ?? name, memberView(answer, name)])));
}

/**
 * A break, an error of a node, or the like.
 * @param {string} heading
 * @param {Answer} finding
 */
function findingView(heading, finding) {
  const label = finding.rule ?? finding.signature ?? finding.name ?? "";
  const place = finding.rule && finding.path ? ` ${finding.path}` : "";
  const repeats = finding.repeats ? ` and ${finding.repeats} more like it` : "";
  const kind = "ok" in finding ? RESULT_HEADINGS.get(finding.ok) : heading;
  return make(
    "div",
    { class: "finding" },
    kind ? make("b", {}, `${kind} `) : "",
    code(label),
    make("small", {}, place, repeats),
    make("p", {}, finding.reason),
    facts(finding, ["rule", "signature", "name", "repeats", "tensor", "answer"]),
  );
}

/**
 * Those of one list that have something to say. A repository's are those of its models.
 * @param {Answer} answer
 * @param {string} list
 */
function findingsIn(answer, list) {
  /** @type {Answer[]} */
  const all = (answer[list] ?? []).flatMap((/** @type {Answer} */ one) => one.findings ?? one);
  // Without a rule or a name, a lone doubt is the answer's own reason again.
  return all.filter(({ reason, rule, name }) => reason && (rule || name || reason !== answer.reason));
}

/**
 * The answer's own reason, unless a list gives it with the others.
 * @param {Answer} answer
 */
function reasonOf(answer) {
  const lists = answer.ok === null ? ["unchecked", "results"] : ["breaks", "errors", "overloads", "results"];
  return answer.detail ?? (lists.some((list) => findingsIn(answer, list).length) ? undefined : answer.reason);
}

/**
 * A yes that has a catch says so in its first words.
 * @param {Answer} answer
 * @param {string} yes
 */
function yesHeadline({ agree, dtype, canonical = dtype, requires = [], branches, assumed = [] }, yes) {
  if (agree === false) return ["notable", "The frameworks disagree"];
  if (canonical !== dtype) return ["notable", `JAX narrows it to ${canonical}`];
  const counts = { condition: requires.length + (branches?.requires.length ?? 0), assumption: assumed.length };
  const catches = Object.entries(counts).flatMap(([noun, count]) => (count ? counted(count, noun) : []));
  return ["yes", catches.length ? `${yes}, with ${catches.join(" and ")}` : yes];
}

/**
 * The card's class and first words.
 * @param {Answer} answer
 * @param {string} yes
 */
function headline(answer, yes) {
  const kind = outcome(answer);
  if (answer.waiting) return ["waiting", answer.title];
  if (kind === "yes") return yesHeadline(answer, yes);
  if (kind === "no" && answer.breaks?.length) return [kind, `No: ${counted(answer.breaks.length, "break")}`];
  return [kind, { no: "No", unknown: "Cannot tell", problem: answer.title }[kind]];
}

/**
 * @param {Answer} answer
 * @param {{yes?: string, title?: string, omitted?: string[]}} options what a yes is called; the first words, whatever
 *   the verdict; and the members that the caller shows itself
 */
export function verdictView(answer, { yes = "Yes", title, omitted = [] } = {}) {
  const [kind, words] = headline(answer, yes);
  const reason = reasonOf(answer);
  const findings = [...LISTS].flatMap(([list, heading]) => {
    return capped(findingsIn(answer, list), (finding) => findingView(heading, finding));
  });
  return make(
    "div",
    { class: `verdict ${kind}` },
    make("strong", {}, title ?? words),
    reason ? make("p", {}, reason) : "",
    answer.waiting ? make("progress", { "aria-label": words }) : "",
    ...(answer.ok ? [facts(answer, omitted), ...findings] : [...findings, facts(answer, omitted)]),
  );
}
