// The review page. Cards are fetched ahead and labels are sent behind, so no key waits for the server.
// Steps wait in the browser's storage until the server has answered for them. They hold no text.

(() => {
  const review = document.querySelector("#review");
  if (!review) return;
  const [desk, shown, sitting] = ["#desk", "#shown", "#sitting"].map((name) => review.querySelector(name));
  const FETCH_BELOW = 6, MOST_STEPS = 100, MOST_POSITIONS = 10000, RETRY_MS = 2000, PATIENCE_MS = 30000;

  /** The first card is the one on the screen. */
  const hand = [];
  /** What was done on this page, for undo: the card, and its step's token unless it was skipped. */
  const done = [];
  /** The tokens of undone steps, which the list beside the card shows until the server has answered. */
  const undone = new Set();
  /** Counts what was done or sent. When the server has no card, it is asked again only after a change. */
  let changes = 0, emptyAt = -1;
  let dealing = false, sending = false, afterSending = null, unreachable = false;

  // Each step has a key of its own, so that two tabs never overwrite each other's.
  const prefix = `${review.dataset.store}:`;
  const quietly = (use) => { try { return use(localStorage); } catch { /* Storage may be off or full. */ } };
  const stored = (storage) => Object.entries(storage).filter(([key]) => key.startsWith(prefix)).sort();
  const outbox = quietly((storage) => stored(storage).map(([key, step]) => [key, JSON.parse(step)])) ?? [];

  const pause = () => new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  const newToken = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

  function positionsOf(card, withOthers = true) {
    const others = withOthers && card.dataset.others ? card.dataset.others.split(",") : [];
    return [card.dataset.position, ...others].map(Number);
  }

  /** Tries until the server answers. Gives null for a request that can never succeed. */
  async function post(address, values) {
    for (;; await pause()) {
      const body = new FormData();
      for (const [name, value] of Object.entries(values())) body.set(name, JSON.stringify(value));
      try {
        const headers = { ...credentials(body), "HX-Request": "true" };
        const response = await fetch(address, { method: "POST", headers, body, signal: AbortSignal.timeout(PATIENCE_MS) });
        const html = await response.text();
        noteUnreachable(!response.ok && !response.headers.has("HX-Retarget"));
        if (response.ok) {
          toasts.querySelector("[data-passing], [data-sign-in]")?.closest(".notice").remove();
          return html;
        }
        if (response.headers.has("HX-Retarget")) toasts.innerHTML = html;
        if (response.status === 400) return null;
      } catch {
        noteUnreachable(true);
      }
    }
  }

  function noteUnreachable(is) {
    unreachable = is;
    drawState();
  }

  function drawState() {
    const dealtOut = emptyAt === changes && !outbox.length;
    const visible = {
      "#dealing": !hand.length && !dealtOut && !unreachable,
      "#dealt-out": !hand.length && dealtOut,
      "#unreachable": unreachable,
      "#sending": outbox.length && !unreachable,
      "#unsent": outbox.length && unreachable,
      "#held-back": afterSending,
    };
    for (const [name, is] of Object.entries(visible)) review.querySelector(name).hidden = !is;
    review.querySelector("#unsent span").textContent = outbox.length;
  }

  function draw() {
    if (shown.firstChild !== (hand[0] ?? null)) {
      if (shown.contains(document.activeElement)) desk.focus({ preventScroll: true });
      shown.replaceChildren(...hand.slice(0, 1));
      if (desk.getBoundingClientRect().top < 0) desk.scrollIntoView();
    }
    drawState();
    deal();
  }

  function held() {
    const unsent = outbox.flatMap(([, step]) => step.positions ?? []);
    const skipped = done.filter(({ token }) => !token).flatMap(({ card }) => positionsOf(card));
    const holding = [...hand.flatMap((card) => positionsOf(card)), ...unsent];
    return { holding: holding.slice(0, MOST_POSITIONS), skipped: skipped.slice(-MOST_POSITIONS) };
  }

  async function deal() {
    if (dealing || emptyAt === changes || hand.length >= FETCH_BELOW) return;
    dealing = true;
    const before = changes;
    const cards = Object.assign(document.createElement("template"), { innerHTML: await post(review.dataset.next, held) });
    const known = new Set(held().holding);
    const fresh = [...cards.content.children].filter((card) => !known.has(Number(card.dataset.position)));
    hand.push(...fresh);
    if (!fresh.length) emptyAt = before;
    dealing = false;
    draw();
  }

  function noteChange() {
    changes += 1;
    draw();
  }

  async function flush() {
    if (sending) return;
    sending = true;
    while (outbox.length) {
      const batch = outbox.slice(0, MOST_STEPS);
      const html = await post(review.dataset.labels, () => ({ steps: batch.map(([, step]) => step) }));
      outbox.splice(0, batch.length);
      quietly((storage) => batch.forEach(([key]) => storage.removeItem(key)));
      if (sitting.contains(document.activeElement)) desk.focus({ preventScroll: true });
      if (html !== null) sitting.innerHTML = html;
      noteChange();
    }
    sending = false;
    afterSending?.();
    afterSending = null;
    drawState();
  }

  function send(step) {
    const key = `${prefix}${Date.now()}:${step.token}:${step.label ?? "undo"}`;
    outbox.push([key, step]);
    quietly((storage) => storage.setItem(key, JSON.stringify(step)));
    flush();
  }

  /** With no label, the card is skipped. */
  function give(label) {
    const card = hand.shift();
    if (!card) return;
    const token = label && newToken();
    const positions = positionsOf(card, Boolean(card.querySelector(":checked")));
    done.push({ card, token });
    if (label) send({ token, label, positions, seen: Number(card.dataset.seen) });
    noteChange();
  }

  /** That step, or else the last one, which may be from before this page was opened. */
  function undo(token) {
    const at = token ? done.findIndex((one) => one.token === token) : done.length - 1;
    if (at >= 0) {
      const [last] = done.splice(at, 1);
      hand.unshift(last.card);
      token = last.token;
    } else {
      token ||= [...sitting.querySelectorAll("[data-undo]")].map((one) => one.dataset.undo).find((one) => !undone.has(one));
    }
    if (token) {
      undone.add(token);
      send({ token });
    }
    noteChange();
  }

  review.addEventListener("click", ({ target }) => {
    const button = target.closest("button[data-label], button[data-skip], button[data-undo]");
    if (!button) return;
    if ("undo" in button.dataset) undo(button.dataset.undo);
    else give(button.dataset.label);
  });

  document.addEventListener("keydown", (event) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("input:not([type=checkbox]), select, textarea")) return;
    if (event.key === "Enter") {
      if (!event.target.matches("a, button, summary") && hand[0]?.dataset.suggested) give(hand[0].dataset.suggested);
      return;
    }
    // With a Korean layout the P key gives ㅔ, so its place on the keyboard counts.
    const key = /^[a-z0-9]$/i.test(event.key) ? event.key.toUpperCase() : /^Key(.)$/.exec(event.code)?.[1];
    const control = key && desk.querySelector(`[aria-keyshortcuts~="${key}"]`);
    if (!control) return;
    event.preventDefault();
    control.click();
    // Otherwise Enter would press the button that was last clicked, and not agree with the policy.
    desk.focus({ preventScroll: true });
  });

  // Saving, a bulk action and a new filter all wait for the labels that are still on their way.
  review.addEventListener("submit", (event) => {
    if (!outbox.length) return;
    event.preventDefault();
    const { target: form, submitter } = event;
    afterSending = () => form.requestSubmit(submitter);
    drawState();
  });

  addEventListener("beforeunload", (event) => outbox.length && event.preventDefault());

  desk.focus({ preventScroll: true });
  flush();
  draw();
})();
