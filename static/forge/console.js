// The little that HTML and htmx do not do alone. Elements opt in with data- attributes.

document.addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(target)) menu.open = false;
  }
  target.closest("[data-dismiss]")?.parentElement.remove();

  const copy = target.closest("[data-copy]");
  if (copy) {
    const source = document.querySelector(copy.dataset.copy);
    getSelection().selectAllChildren(source);
    // The clipboard exists only on HTTPS and localhost. Elsewhere the selection has to do.
    if (navigator.clipboard) {
      await navigator.clipboard.writeText(source.textContent.trim());
      copy.textContent = copy.dataset.done;
    }
  }
});

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-add-turn]")) {
    const last = document.querySelector("#turns").lastElementChild;
    const turn = last.cloneNode(true);
    turn.querySelector("select").value = last.querySelector("select").value === "user" ? "assistant" : "user";
    turn.querySelector("textarea").value = "";
    last.after(turn);
    turn.querySelector("textarea").focus();
  }
  if (target.closest("[data-remove-turn]")) {
    target.closest(".turn-input").remove();
    document.querySelector("[data-add-turn]").focus();
  }
});

let byKeyboard = false;
for (const type of ["keydown", "pointerdown"]) document.addEventListener(type, () => { byKeyboard = type === "keydown"; });

// Such a form needs autocomplete="off", or Back would restore a choice that the page's rows do not show.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("form[data-autosubmit] :is(select, [type=checkbox], [type=radio])")) return;
  if (byKeyboard) tabMemory.keep("filter", { name: target.name, value: target.value });
  target.form.requestSubmit();
});

// The keyboard comes back to the filter that loaded this page, so that it can go on to the next option.
document.addEventListener("DOMContentLoaded", () => {
  const { name, value } = tabMemory.take("filter") ?? {};
  const controls = [...document.querySelectorAll("form[data-autosubmit] [name]")].filter((one) => one.name === name);
  const control = controls.find((one) => one.value === value) ?? controls[0];
  control?.closest("details")?.setAttribute("open", "");
  control?.focus();
});

// A file suggests its own name, in the field that data-names gives, unless the user has typed one.
document.addEventListener("change", ({ target }) => {
  const field = target.dataset.names && target.form.elements[target.dataset.names];
  if (!field || !target.files.length || field.value !== (field.dataset.suggested ?? "")) return;
  field.value = field.dataset.suggested = target.files[0].name.replace(/\.\w+(\.gz)?$/, "").slice(0, field.maxLength);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) {
    const button = event.target.closest("[data-submit-scope], form")?.querySelector(".btn.primary");
    button?.click();
  }
  if (event.key === "Escape") {
    for (const menu of document.querySelectorAll("details[open]:is(.menu, [data-escape])")) {
      if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
      menu.open = false;
    }
    document.querySelector("#toasts")?.replaceChildren();
  }
});

// A swap that removes the focused element would otherwise send the keyboard back to the top.
document.addEventListener("htmx:afterSettle", ({ target }) => {
  const wanted = target.matches("[data-focus]") ? target : target.querySelector("[data-focus]");
  if (wanted) {
    wanted.removeAttribute("data-focus");
    wanted.focus();
  }
});

document.cookie = `forge_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;
