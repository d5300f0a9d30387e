// An answer or a problem, in words.
import { code, counted, make, terms } from "./dom.js";

/** @typedef {import("./daemon.js").Answer} Answer */
/** @typedef {import("./dom.js").Content} Content */

const MOST_FINDINGS = 100;

/** Members that are short enough to show beside the verdict. */
const FACTS = ["text", "texts", "dtype", "shape", "unusable", "expected", "found", "old", "new", "example", "limit"];

/** @param {Answer} answer */
export const outcome = ({ ok }) => (ok ? "yes" : ok === false ? "no" : ok === null ? "unknown" : "problem");

/** @param {Answer} answer */
function facts(answer) {
  /** @type {[string, Content][]} */
  const rows = [];
  for (const name of FACTS) {
    const value = Array.isArray(answer[name]) ? answer[name].map(itemText).join(", ") : answer[name];
    if (value) rows.push([name === "text" || name === "texts" ? "result" : name, code(value)]);
  }
  for (const { condition } of answer.requires?.slice(0, MOST_FINDINGS) ?? []) rows.push(["requires", code(condition)]);
  if (answer.fix) rows.push(["fix", answer.fix]);
  return make("dl", {}, ...terms(rows));
}

/** @param {unknown} item */
const itemText = (item) => (typeof item === "string" ? item : JSON.stringify(item));

/**
 * A break, an error of a node, or the like.
 * @param {Answer} finding
 */
function findingView(finding) {
  const label = finding.rule ?? finding.signature ?? finding.node ?? finding.name ?? "";
  return make("div", { class: "finding" }, code(label), make("p", {}, finding.reason), facts(finding));
}

/**
 * What an answer lists, if that says more than its `reason`.
 * @param {Answer} answer
 * @returns {Answer[]}
 */
function findings(answer) {
  if (answer.breaks) return [...answer.breaks, ...answer.unchecked];
  /** @type {Answer[]} */
  const all = answer.errors ?? answer.overloads ?? answer.results ?? answer.unchecked ?? [];
  return all.length > 1 ? all.filter(({ reason }) => reason) : [];
}

/** @param {Answer} answer @param {string} [title] in place of the verdict's own word @param {Content[]} more */
export function verdictView(answer, title, ...more) {
  const kind = outcome(answer);
  const word = { yes: "Yes", no: "No", unknown: "Cannot tell", problem: answer.title }[kind];
  const view = make("div", { class: `verdict ${kind}` }, make("strong", {}, title ?? word), ...more);
  const listed = findings(answer);
  const reason = answer.detail ?? answer.reason ?? answer.rule;
  if (reason && !listed.length) view.append(make("p", {}, reason));
  view.append(facts(answer), ...listed.slice(0, MOST_FINDINGS).map(findingView));
  if (listed.length > MOST_FINDINGS) {
    view.append(make("p", { class: "finding" }, `And ${counted(listed.length - MOST_FINDINGS, "other")}.`));
  }
  return view;
}
