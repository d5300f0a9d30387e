// Talking to the daemon: the token, batches, and showing only the answer to the latest question.
import { parse } from "./json.js";

/**
 * An answer or a problem, as api/openapi.json describes them.
 * @typedef {Record<string, any>} Answer
 */

/**
 * A question on its way. Whoever asks it may give `progress`, to say how far it has come.
 * @typedef {{signal: AbortSignal, progress?: () => string}} Job
 */

/** For how many milliseconds an answer may stand after its question has changed, and how often the wait is redrawn. */
const PATIENCE = 400;

let token = "";
let refused = false;
/** @type {(wasSent: boolean) => void} */
let onRefusal = () => {};

export const needsToken = () => refused;

/**
 * It lasts until the page is left.
 * @param {string} value
 */
export function setToken(value) {
  token = value;
}

/** @param {typeof onRefusal} listener is called each time that the daemon wants a token, or another */
export function whenRefused(listener) {
  onRefusal = listener;
}

/** @param {string} path @param {RequestInit} [options] */
export async function reach(path, options) {
  try {
    return await fetch(path, options);
  } catch {
    throw new Error("The daemon cannot be reached. See that it is running, and try again.");
  }
}

/** @param {string} path @param {BodyInit} body @param {Job} job */
export async function post(path, body, { signal }) {
  const sent = token;
  const headers = new Headers(sent ? { Authorization: `Bearer ${sent}` } : {});
  const response = await reach(path, { method: "POST", body, headers, signal });
  if (response.status === 401 && sent === token) {
    refused = true;
    onRefusal(Boolean(sent));
  }
  return response;
}

/**
 * Throws unless the body is JSON and whole. A proxy in front of a daemon that is down sends a page of its own.
 * @param {Response} response
 * @returns {Promise<{answer: Answer, text: string}>}
 */
export async function read(response) {
  try {
    const text = await response.text();
    const answer = parse(text);
    if (response.ok || (response.status === 422 ? "ok" in answer : answer.detail)) return { answer, text };
  } catch {
    // As for JSON that is no problem of the daemon's.
  }
  throw new Error(`The reply, with status ${response.status}, is cut off or is not the daemon's.`);
}

/** @param {string} query @param {object} request @param {Job} job */
export async function ask(query, request, job) {
  return (await read(await post(`v1/${query}`, JSON.stringify(request), job))).answer;
}

/**
 * Throws unless each request gets a yes.
 * @param {string} query
 * @param {object[]} requests
 * @param {Job} job
 * @returns {Promise<Answer[]>}
 */
export async function askAll(query, requests, job) {
  const lines = requests.map((request) => JSON.stringify({ query, request }));
  const response = await post("v1/batch", lines.join("\n"), job);
  if (!response.ok) throw new Error((await read(response)).answer.detail);
  const answers = (await response.text()).trimEnd().split("\n").map(parse);
  const problem = answers.find((answer) => answer.detail);
  if (problem) throw new Error(problem.detail);
  return answers;
}

/**
 * Gives a function that runs `load` and shows the result. A call cancels the one before, which shows nothing.
 * @template Result
 * @param {HTMLElement} region is busy meanwhile
 * @param {(job: Job) => Promise<Result>} load
 * @param {(result: Result) => void} show
 * @param {(problem: Answer) => void} showNone takes the last result's place, after a failure or during a long wait
 */
export function latest(region, load, show, showNone) {
  let controller = new AbortController();
  /** @type {Job} */
  let current;
  let timer = 0;
  /** @param {number} since */
  const showWait = (since) => {
    const seconds = Math.floor((performance.now() - since) / 1000);
    const title = seconds ? `Waiting for the daemon, ${seconds} s so far` : "Waiting for the daemon";
    showNone({ waiting: true, title, detail: current.progress?.() });
  };
  return async () => {
    controller.abort();
    controller = new AbortController();
    const job = (current = { signal: controller.signal });
    region.setAttribute("aria-busy", "true");
    timer ||= setInterval(showWait, PATIENCE, performance.now());
    try {
      const result = await load(job);
      if (job === current) show(result);
    } catch (error) {
      const detail = error instanceof Error ? error.message : `${error}`;
      if (job === current) showNone({ title: "No answer", detail });
    }
    if (job !== current) return;
    clearInterval(timer);
    timer = 0;
    region.setAttribute("aria-busy", "false");
  };
}
