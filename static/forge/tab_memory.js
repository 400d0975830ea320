// What a page leaves for its next visit. It lasts as long as the browser tab, and the account in it.

const tabMemory = (() => {
  const prefix = `forge:${document.currentScript.dataset.account}:`;
  const quietly = (use) => { try { return use(sessionStorage); } catch { /* Storage may be off or full. */ } };
  const keyOf = (name) => `${prefix}${location.pathname}:${name}`;

  quietly((storage) => {
    for (const key of Object.keys(storage)) {
      if (key.startsWith("forge:") && !key.startsWith(prefix)) storage.removeItem(key);
    }
  });

  return {
    keep: (name, value) => quietly((storage) => storage.setItem(keyOf(name), JSON.stringify(value))),
    take: (name) => quietly((storage) => {
      const kept = storage.getItem(keyOf(name));
      storage.removeItem(keyOf(name));
      return JSON.parse(kept);
    }),
  };
})();
