// One model's column: what `model`, `verify` and `cost` answer about it, or `check` about a Triton repository.
import { costView } from "./cost.js";
import { latest } from "./daemon.js";
import { find, make } from "./dom.js";
import { askAbout } from "./ranges.js";
import { tensorsView, totalsView } from "./tensors.js";
import { verdictView } from "./verdict.js";

/** @typedef {import("./daemon.js").Answer} Answer */
/** @typedef {import("./daemon.js").Job} Job */
/** @typedef {import("./files.js").Choice} Choice */

/**
 * What the view has for all of its panels.
 * @typedef {object} Settings
 * @property {() => string} search
 * @property {(name: string) => string | undefined} size as it was typed
 * @property {() => void} redraw is called when a panel's `model` or `dimensions` has changed
 */

/** Of `verify`'s answer, what the totals, the sizes' fields and the cost show. */
const SHOWN_ELSEWHERE = ["format", "dimensions", "parameter_bytes", "peak_activation_bytes", "node"];

/** @param {Choice} choice */
function isRepository({ path, files }) {
  const inner = [...files.keys()].filter((one) => one.startsWith(`${path}/`)).map((one) => one.slice(path.length));
  return path.endsWith(".pbtxt") || inner.some((one) => /^(\/[^/]+)?\/config\.pbtxt$/.test(one));
}

/**
 * What a yes is a yes to.
 * @param {Answer} verdict
 */
function yesFor({ dimensions, weights, adapter, results }) {
  if (dimensions) return "Yes: it can run";
  if (weights || adapter) return "Yes: the weights fit their config";
  return results ? "Yes: the models fit their configs" : "Yes: its files are whole";
}

export class Panel {
  /** @type {Choice | undefined} */
  choice;
  /** @type {Answer | undefined} the answer of `model`, or why there is none */
  model;
  /** @type {Answer | undefined} the same for `verify`, with no size fixed */
  verdict;

  /** @param {number} slot @param {Settings} settings */
  constructor(slot, settings) {
    this.settings = settings;
    /** @param {string} name */
    this.part = (name) => find(`#model-${slot} .${name}`, HTMLElement);
    this.tensors = find(`#tensors-${slot}`, HTMLElement);
    const showModel = this.showModel.bind(this);
    const showVerdict = this.showVerdict.bind(this);
    const showCost = this.showCost.bind(this);
    this.list = latest(this.tensors, (job) => this.loadModel(job), showModel, showModel);
    this.verify = latest(this.part("verification"), (job) => this.loadVerdict(job), showVerdict, showVerdict);
    this.measure = latest(this.part("cost"), (job) => this.loadCost(job), showCost, (sized) => showCost({ sized }));
  }

  /** @returns {Answer[]} */
  get dimensions() {
    return this.verdict?.dimensions ?? [];
  }

  /**
   * Nothing about the last model stays.
   * @param {Choice | undefined} choice
   */
  hold(choice) {
    this.choice = choice;
    this.part("name").textContent = choice?.path ?? "";
    this.showCost({});
    this.showVerdict(undefined);
    this.showModel(undefined);
  }

  /** @param {string} query @param {object} fields @param {Job} job */
  async ask(query, fields, job) {
    return this.choice && askAbout(query, { file: this.choice.path, ...fields }, this.choice.files, job);
  }

  /** @param {Job} job */
  async loadModel(job) {
    return this.choice && isRepository(this.choice) ? undefined : this.ask("model", { folded: true }, job);
  }

  /** @param {Job} job */
  loadVerdict(job) {
    if (this.choice && isRepository(this.choice)) return this.ask("check", {}, job);
    return this.ask("verify", { values: false }, job);
  }

  /** @param {Job} job */
  async loadCost(job) {
    const { size } = this.settings;
    const dim = this.dimensions.flatMap(({ name }) => (size(name) ? `${name}=${size(name)}` : []));
    const sized = dim.length ? await this.ask("verify", { values: false, dim }, job) : undefined;
    // Only a graph that was walked has a cost. A saved interface has outputs all the same.
    const report = sized ?? this.verdict;
    const cost = report?.nodes === undefined ? undefined : await this.ask("cost", { dim, memory: true }, job);
    // A graph that cannot run has no cost, and the report says why.
    return { sized, cost: cost?.ok === false && report?.ok === false ? undefined : cost };
  }

  /** @param {Answer | undefined} model */
  showModel(model) {
    this.model = model;
    this.part("summary").replaceChildren(model?.ok ? totalsView(model) : "");
    this.showTensors();
    this.settings.redraw();
  }

  /** A wait, or a file that cannot be read, is told of once. */
  showTensors() {
    const { model, verdict } = this;
    const isRepeat = verdict && !("ok" in verdict) && (model?.waiting || verdict.detail === model?.detail);
    const problems = model && !isRepeat ? [verdictView(model)] : [];
    const views = model?.ok ? tensorsView(model, this.settings.search()) : problems;
    this.tensors.replaceChildren(...(views.length ? [make("h3", {}, this.choice?.path ?? ""), ...views] : []));
  }

  /** @param {Answer | undefined} verdict */
  showVerdict(verdict) {
    this.verdict = verdict;
    const title = verdict?.status === 400 && this.model?.ok ? "Not verified" : undefined;
    const card = verdict ? verdictView(verdict, { yes: yesFor(verdict), title, omitted: SHOWN_ELSEWHERE }) : "";
    this.part("verification").replaceChildren(card);
    if (!this.model?.ok) this.showTensors();
    this.settings.redraw();
    this.measure();
  }

  /** @param {{sized?: Answer, cost?: Answer}} answers */
  showCost({ sized, cost }) {
    const omitted = [...SHOWN_ELSEWHERE, "nodes"];
    const card = sized ? verdictView(sized, { yes: "Yes: it runs at these sizes", omitted }) : "";
    this.part("cost").replaceChildren(card, ...(cost ? costView(cost) : []));
  }
}
