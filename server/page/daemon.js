// Talking to the daemon: the token, batches, and showing only the answer to the latest question.

/**
 * An answer or a problem, as api/openapi.json describes them.
 * @typedef {Record<string, any>} Answer
 */

let token = "";
let refused = false;
let onRefusal = () => {};

export const needsToken = () => refused;

/**
 * It lasts until the page is left.
 * @param {string} value
 */
export function setToken(value) {
  token = value;
}

/** @param {() => void} listener is called each time that the daemon wants a token, or another */
export function whenRefused(listener) {
  onRefusal = listener;
}

/** @param {string} path @param {BodyInit} body @param {AbortSignal} signal */
export async function post(path, body, signal) {
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  const response = await fetch(path, { method: "POST", body, headers, signal });
  if (response.status === 401) {
    refused = true;
    onRefusal();
  }
  return response;
}

/**
 * @param {string} query with any URL parameters
 * @param {BodyInit} body
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
export const ask = async (query, body, signal) => (await post(`v1/${query}`, body, signal)).json();

/**
 * Throws if the batch as a whole is refused.
 * @param {string} query
 * @param {object[]} requests
 * @param {AbortSignal} signal
 * @returns {Promise<Answer[]>}
 */
export async function askAll(query, requests, signal) {
  const lines = requests.map((request) => JSON.stringify({ query, request }));
  const response = await post("v1/batch", lines.join("\n"), signal);
  if (!response.ok) throw new Error((await response.json()).detail);
  return (await response.text()).trimEnd().split("\n").map((line) => JSON.parse(line));
}

/**
 * What was thrown, as a problem.
 * @param {unknown} error
 * @returns {Answer}
 */
export const failure = (error) => ({ title: "No answer", detail: error instanceof Error ? error.message : `${error}` });

/**
 * Gives a function that runs `load` and shows the result. A call cancels the one before, which shows nothing.
 * @template Result
 * @param {HTMLElement} region is busy meanwhile
 * @param {(signal: AbortSignal) => Promise<Result>} load
 * @param {(result: Result) => void} show
 * @param {(problem: Answer) => void} showFailure
 */
export function latest(region, load, show, showFailure) {
  let controller = new AbortController();
  return async () => {
    controller.abort();
    controller = new AbortController();
    const { signal } = controller;
    region.setAttribute("aria-busy", "true");
    try {
      const result = await load(signal);
      if (!signal.aborted) show(result);
    } catch (error) {
      if (!signal.aborted) showFailure(failure(error));
    }
    if (!signal.aborted) region.setAttribute("aria-busy", "false");
  };
}
