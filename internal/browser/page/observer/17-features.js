// Storage, drops from outside, and what a printed page could hold.

/** @param {{op: string, key: string, value: string, session: boolean}} request @returns the items concerned, as they were */
function useStorage({ op, key, value, session }) {
  let storage;
  try {
    storage = session ? sessionStorage : localStorage;
  } catch {
    throw new Failure('action_failed', 'This page has no storage.', 'Open a page of the site first.');
  }
  const names = op === 'list' || op === 'clear' ? Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? '').sort() : [key];
  const items = names.map((name) => ({ name, value: storage.getItem(name) })).filter((item) => item.value !== null);
  if (op === 'clear') storage.clear();
  if (op === 'delete') storage.removeItem(key);
  try {
    if (op === 'set') storage.setItem(key, value);
  } catch {
    throw new Failure('limit_reached', 'The storage of this site is full.', 'Delete some items, or store less.');
  }
  return items;
}

/** The drag that is under way. `over` is its latest dragover. */
const incoming = { watch: new AbortController(), over: /** @type {DragEvent | null} */ (null), element: /** @type {Element | null} */ (null), files: false };

/** Whether the browser itself puts a drop into an element. @param {EventTarget} target */
function takesDropItself(target) {
  if (target instanceof HTMLInputElement && target.type === 'file') return incoming.files && !target.disabled;
  return !incoming.files && target instanceof Element && target.matches(':read-write');
}

/** Watches a drag, and keeps the browser from opening what the page lets fall. @param {{ref: string, files: boolean}} request */
function watchDrop({ ref, files }) {
  incoming.watch.abort();
  Object.assign(incoming, { watch: new AbortController(), over: null, element: elementOf(ref), files });
  const options = { capture: true, signal: incoming.watch.signal };
  addEventListener('dragover', (event) => { incoming.over = event; }, options);
  addEventListener('drop', (drop) => {
    const path = drop.composedPath();
    setTimeout(() => incoming.watch.abort());
    if (takesDropItself(path[0])) return;
    // Editors ignore a drop that is already cancelled, so this comes after the page's own listeners.
    for (const stop of path) {
      stop.addEventListener('drop', () => { if (drop.cancelBubble || stop === window) drop.preventDefault(); }, { signal: options.signal });
    }
  }, { ...options, once: true });
}

function takesDrop() {
  const { over, element } = incoming;
  const taken = Boolean(over && element && (over.defaultPrevented || takesDropItself(element)));
  if (!taken) incoming.watch.abort();
  return taken;
}

/** All the text that printing could show or keep, hidden or not. Inline elements can split a word, so it comes whole too. */
function printableText() {
  const parts = allElements(document).flatMap((element) => {
    if (element.matches('script,style')) return [];
    const own = [...element.childNodes].filter(isText).map((node) => node.data);
    const isField = element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && !['password', 'hidden'].includes(element.type));
    return [...own, isField ? element.value : '', ...['href', 'alt', 'placeholder'].map((name) => element.getAttribute(name) ?? '')];
  });
  return [location.href, document.body?.innerText ?? '', ...parts.filter((part) => part.trim())].join('\n');
}

/** @param {{refs: string[]}} request @returns the boxes of those that are still there */
function places({ refs }) {
  return Object.fromEntries(refs.flatMap((ref) => {
    try {
      return [[ref, boxOf(elementOf(ref))]];
    } catch {
      return [];
    }
  }));
}
