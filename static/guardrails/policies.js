// What the rule editor needs beyond htmx.

const editor = document.querySelector("#editor");
if (editor) {
  const announce = () => editor.dispatchEvent(new Event("draft-changed", { bubbles: true }));

  editor.addEventListener("input", ({ target }) => {
    if (!target.matches("[name^='rules['], [name='source']")) return;
    editor.querySelector("#editor-state").dataset.unsaved = "";
    announce();
  });

  editor.addEventListener("htmx:afterSettle", ({ target }) => {
    if (target !== editor) return;
    const wanted = editor.querySelector("#editor-state").dataset.keyboard;
    if (wanted) (editor.querySelector(".rule [aria-invalid]") ?? document.getElementById(wanted))?.focus();
    announce();
  });

  editor.addEventListener("htmx:configRequest", ({ detail }) => {
    for (const rule of editor.querySelectorAll(".rule > details[open]")) detail.formData.append("open", rule.dataset.index);
  });

  // The answer to a request replaces the fields, and would take with it what was changed meanwhile.
  for (const type of ["beforeinput", "click"]) {
    editor.addEventListener(type, (event) => editor.matches(".htmx-request") && event.preventDefault());
  }

  // A trace links to #rule-CODE.
  const showRule = () => {
    const rule = document.getElementById(decodeURIComponent(location.hash.slice(1)))?.querySelector(".rule > details");
    if (!rule) return;
    rule.open = true;
    rule.querySelector("summary").focus({ preventScroll: true });
    rule.scrollIntoView();
  };
  showRule();
  addEventListener("hashchange", showRule);

  addEventListener("beforeunload", (event) => editor.querySelector("[data-unsaved]") && event.preventDefault());
}
