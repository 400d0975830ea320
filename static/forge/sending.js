// Sends forms and htmx requests so that a failure leaves the page, and what was typed in it, as it is.

const toasts = document.querySelector("#toasts");
const underWay = new Set();
/** The forms that have been typed in. */
const edited = new Set();

document.addEventListener("input", ({ target }) => edited.add(target.form));
// Back may bring a page to life as it was left.
addEventListener("pageshow", () => underWay.clear());

// Signing in changes the CSRF token, so the cookie's is sent. The page's own tells a repeat from a new request.
function credentials(fields) {
  const page = fields.get("csrfmiddlewaretoken") ?? document.body.dataset.token;
  fields.delete("csrfmiddlewaretoken");
  return { "X-CSRFToken": document.cookie.match(/(?:^|; )forge_csrf=(\w+)/)?.[1] ?? "", "Forge-Page": page };
}

function sayUnreachable() {
  toasts.replaceChildren(document.querySelector("#offline").content.cloneNode(true));
}

// Forge sends its own refusals to the toasts, and a form with errors as 409 or 422.
function isFromProxy(status, target) {
  return status >= 400 && status !== 409 && status !== 422 && !target;
}

// What was typed in a page's other forms must outlast the sending of one of them.
function unsentBeside(form) {
  const others = [...document.querySelectorAll("main form[method=post]")].filter((one) => one !== form && edited.has(one));
  return form.closest("main") ? others : [];
}

function showPage(html, unsent) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const main = document.querySelector("main");
  const chosen = [...main.querySelectorAll("input[type=file]")].filter((input) => input.files.length);
  for (const { href, src, rel, tagName } of page.querySelectorAll("link[rel=stylesheet], script[src]")) {
    const known = [...document.querySelectorAll(tagName)].some((one) => (one.href ?? one.src) === (href ?? src));
    if (!known) document.head.append(Object.assign(document.createElement(tagName), { href, src, rel }));
  }
  document.title = page.title;
  main.replaceChildren(...page.querySelector("main").childNodes);
  for (const { name, files } of chosen) {
    const input = main.querySelector(`input[type=file][name="${CSS.escape(name)}"]`);
    if (input) input.files = files;
  }
  for (const form of unsent) {
    const isSame = (one) => ["id", "action"].every((name) => one.getAttribute(name) === form.getAttribute(name));
    [...main.querySelectorAll("form[method=post]")].find(isSame)?.replaceWith(form);
  }
  htmx.process(main);
  (main.querySelector("[aria-invalid=true]") ?? main).focus();
  main.dispatchEvent(new CustomEvent("htmx:afterSettle", { bubbles: true, detail: { elt: main, target: main } }));
}

// Returns whether the browser is leaving the page.
async function send(form, address, fields) {
  const headers = credentials(fields);
  const response = await fetch(address, { method: "POST", headers, body: fields });
  const [place, target] = ["Location", "HX-Retarget"].map((name) => response.headers.get(name));
  toasts.replaceChildren();
  if (place) {
    const next = new URL(place, location);
    const isHere = next.href.split("#")[0] === location.href.split("#")[0];
    if (isHere && unsentBeside(form).length) {
      const again = await fetch(next);
      if (!again.ok || again.redirected) throw new Error("The page did not come.");
      showPage(await again.text(), unsentBeside(form));
      return false;
    }
    location.assign(next);
    if (isHere && next.hash) location.reload();
    return true;
  }
  if (isFromProxy(response.status, target)) sayUnreachable();
  else if (target) toasts.innerHTML = await response.text();
  else showPage(await response.text(), unsentBeside(form));
  return false;
}

addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  const own = (name) => submitter?.getAttribute(`form${name}`) ?? form.getAttribute(name);
  if (event.defaultPrevented || own("method")?.toLowerCase() !== "post") return;
  event.preventDefault();
  if (underWay.has(form)) return;
  underWay.add(form);
  submitter?.classList.add("htmx-request");
  const leaving = await send(form, own("action") || location.href, new FormData(form, submitter)).catch(sayUnreachable);
  submitter?.classList.remove("htmx-request");
  if (!leaving) underWay.delete(form);
});

document.addEventListener("htmx:configRequest", ({ detail }) => {
  Object.assign(detail.headers, credentials(detail.formData));
});

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const asking = detail.requestConfig.elt;
  if (isFromProxy(detail.xhr.status, detail.xhr.getResponseHeader("HX-Retarget"))) {
    detail.shouldSwap = false;
    sayUnreachable();
  } else if (asking.matches("[hx-trigger^=every]") && [403, 404].includes(detail.xhr.status)) {
    // Asking again would never help.
    detail.shouldSwap = false;
    asking.replaceWith(document.querySelector("#gone").content.cloneNode(true));
  } else if (detail.xhr.status < 400) {
    toasts.querySelector("[data-passing]")?.remove();
  }
});

document.addEventListener("htmx:sendError", sayUnreachable);

// With nothing to lose, the sign-in form can open here.
document.addEventListener("htmx:afterSwap", () => {
  const link = toasts.querySelector("[data-sign-in]");
  if (link && !edited.size) location.assign(link.href);
});

// The second click of a double click may land on whatever the first one put there.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button:not([type=button]), [hx-post]:is(button, a)")) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });
