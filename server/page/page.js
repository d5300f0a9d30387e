// The page: shows the view that the address names, and asks for the token when the daemon wants one.
import * as ask from "./ask.js";
import { setToken, whenRefused } from "./daemon.js";
import { find } from "./dom.js";
import * as layout from "./layout.js";
import * as models from "./models.js";
import * as promotion from "./promotion.js";

const VIEWS = Object.entries({ ask, models, layout, promotion });

const tokenForm = find("#token-form", HTMLFormElement);
const tokenInput = find("#token", HTMLInputElement);

function showView() {
  const [current, view] = VIEWS.find(([name]) => location.hash === `#${name}`) ?? VIEWS[0];
  for (const [name] of VIEWS) {
    find(`#view-${name}`, HTMLElement).hidden = name !== current;
    find(`nav [href="#${name}"]`, HTMLElement).ariaCurrent = name === current ? "page" : null;
  }
  view.refresh();
}

tokenForm.addEventListener("submit", (event) => {
  event.preventDefault();
  tokenForm.hidden = true;
  setToken(tokenInput.value.trim());
  showView();
});

whenRefused(() => {
  if (!tokenForm.hidden) return;
  tokenForm.hidden = false;
  tokenInput.focus();
  tokenInput.select();
});

addEventListener("hashchange", showView);
showView();
