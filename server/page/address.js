// The address holds the view and all that was typed into it, as `#VIEW?NAME=VALUE`. So reload, Back and links agree.
//
// A view sets its controls only from the values that it is opened with, and reports each edit with `amend` or `go`.

/** @typedef {Record<string, string>} Values */

/** Browsers refuse a page that changes its address much more often, in milliseconds. */
const GAP = 350;

/** A longer value is empty in the address, and lives only in this tab's history. */
const LONGEST_VALUE = 100_000;

let view = "";
let open = () => {};
let resting = false;
/** @type {Values | undefined} */
let unwritten;

/**
 * What this tab was last left with under a key. If the browser allows no storage, that is nothing.
 * @param {string} key
 * @returns {Values}
 */
export function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "{}");
  } catch {
    return {};
  }
}

/** @param {string} key @param {Values} values */
export function keep(key, values) {
  try {
    sessionStorage.setItem(key, JSON.stringify(values));
  } catch {
    // The address still has them.
  }
}

/** @param {Values} values */
function addressOf(values) {
  const pairs = Object.entries(values).map(([name, value]) => [name, value.length > LONGEST_VALUE ? "" : value]);
  return pairs.length ? `#${view}?${new URLSearchParams(pairs)}` : `#${view}`;
}

function write() {
  if (unwritten) history.replaceState(unwritten, "", addressOf(unwritten));
  unwritten = undefined;
}

function writeAndRest() {
  resting = Boolean(unwritten);
  write();
  if (resting) setTimeout(writeAndRest, GAP);
}

/**
 * A view's values have changed, in a step too small for Back to undo by itself.
 * @param {string} name
 * @param {Values} values
 */
export function amend(name, values) {
  keep(name, values);
  if (name !== view) return;
  unwritten = values;
  if (!resting) writeAndRest();
}

/**
 * Opens a view as a new step in the history.
 * @param {Values} values
 */
export function go(values, to = view) {
  write();
  view = to;
  history.pushState(values, "", addressOf(values));
  open();
}

/**
 * Opens what the address names, now and whenever it changes. With no values, a view is as it was left.
 * @param {string[]} views the first stands in for any other name
 * @param {(view: string, values: Values) => void} show
 */
export function follow(views, show) {
  open = () => {
    const [, name, query] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
    view = views.includes(name) ? name : views[0];
    const values = history.state ?? (query ? Object.fromEntries(new URLSearchParams(query)) : recall(view));
    unwritten = undefined;
    history.replaceState(values, "", addressOf(values));
    keep(view, values);
    show(view, values);
  };
  addEventListener("popstate", open);
  // Whoever leaves a control may be about to copy the address, or to follow a link.
  for (const event of ["focusout", "click"]) addEventListener(event, write, { capture: true });
  open();
}
