// What the test form needs beyond htmx.

// The form comes back as it was left. The editor's Guardian is left out, since the address chooses it.
document.addEventListener("DOMContentLoaded", () => {
  const form = document.querySelector("#test");
  const controls = () => [...form.querySelectorAll("[name]:not([type=hidden], [name=guardian])")];
  const turns = form.querySelector("#turns");

  function restore(kept) {
    const count = kept.filter(({ name }) => name === "content").length;
    turns.replaceChildren(...Array.from({ length: count }, () => turns.firstElementChild.cloneNode(true)));
    const [asked, versions] = [new URLSearchParams(location.search), form.elements.versions?.value];
    for (const control of controls()) {
      const place = kept.findIndex(({ name }) => name === control.name);
      if (place < 0 || asked.has(control.name)) continue;
      const [{ value, checked }] = kept.splice(place, 1);
      if (control.matches("[type=checkbox], [type=radio]")) control.checked = checked;
      else if (!control.options || [...control.options].some((one) => one.value === value)) control.value = value;
    }
    form.elements.context.closest("details").open = Boolean(form.elements.context.value);
    // Other versions may send the text to other destinations, which the page must name.
    if (form.elements.versions?.value !== versions) htmx.trigger("#test-setup", "change");
  }

  const kept = tabMemory.take("test");
  if (kept) restore(kept);
  addEventListener("pagehide", () => tabMemory.keep("test", controls().map(({ name, value, checked }) => ({ name, value, checked }))));
});

// Plays a streamed reply: the slider says how many chunks have arrived.
{
  const CHUNK_MS = 40;
  let timer;

  const show = (slider) => {
    const playback = slider.closest("#playback");
    playback.querySelector("[data-position]").textContent = slider.value;
    for (const text of playback.querySelectorAll("[data-chunk]")) {
      text.classList.toggle("to-come", Number(text.dataset.chunk) > slider.valueAsNumber);
    }
  };

  document.addEventListener("input", ({ target }) => {
    if (!target.matches("#playback [type=range]")) return;
    clearInterval(timer);
    show(target);
  });

  document.addEventListener("click", ({ target }) => {
    if (!target.closest("[data-play]")) return;
    const slider = document.querySelector("#playback [type=range]");
    clearInterval(timer);
    slider.value = 0;
    show(slider);
    timer = setInterval(() => {
      if (!slider.isConnected || slider.value === slider.max) return clearInterval(timer);
      slider.stepUp();
      show(slider);
    }, CHUNK_MS);
  });
}
