// The page: shows the view that the address names, and asks for the token when the daemon wants one.
import { follow } from "./address.js";
import * as ask from "./ask.js";
import { setToken, whenRefused } from "./daemon.js";
import { find } from "./dom.js";
import "./glance.js";
import * as layout from "./layout.js";
import * as models from "./models.js";
import * as promotion from "./promotion.js";

const VIEWS = new Map(Object.entries({ ask, models, layout, promotion }));

const tokenForm = find("#token-form", HTMLFormElement);
const tokenInput = find("#token", HTMLInputElement);
let current = "";

tokenForm.addEventListener("submit", (event) => {
  event.preventDefault();
  tokenForm.hidden = true;
  setToken(tokenInput.value.trim());
  VIEWS.get(current)?.refresh();
});

whenRefused((wasSent) => {
  if (!tokenForm.hidden) return;
  tokenForm.hidden = false;
  find("#token-wrong", HTMLElement).hidden = !wasSent;
  tokenInput.focus();
  tokenInput.select();
});

follow([...VIEWS.keys()], (view, values) => {
  current = view;
  for (const name of VIEWS.keys()) {
    find(`#view-${name}`, HTMLElement).hidden = name !== view;
    find(`nav [href="#${name}"]`, HTMLElement).ariaCurrent = name === view ? "page" : null;
  }
  VIEWS.get(view)?.open(values);
});
