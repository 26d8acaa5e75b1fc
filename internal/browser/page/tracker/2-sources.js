// Wraps each way in which a page starts asynchronous work.

/** @type {Record<string, any>} */
const globals = window;

/**
 * Replaces a method by a proxy, which keeps its name, length and native look.
 * @param {any} owner an object that this browser or origin may lack
 * @param {string} name
 * @param {(native: Function, self: any, args: any[]) => unknown} apply
 */
function wrap(owner, name, apply) {
  if (typeof owner?.[name] === 'function') owner[name] = new Proxy(owner[name], { apply });
}

/** @param {string} name @param {(instance: any) => void} created */
function wrapConstructor(name, created) {
  if (!globals[name]) return;
  const proxy = new Proxy(globals[name], {
    construct(target, args, newTarget) {
      const instance = Reflect.construct(target, args, newTarget);
      created(instance);
      return instance;
    },
  });
  proxy.prototype.constructor = globals[name] = proxy;
}

const errors = /** @type {ErrorConstructor & {stackTraceLimit: number}} */ (Error);

/** The usual ten frames would be mostly the tracker's own. */
function callSite() {
  const limit = errors.stackTraceLimit;
  Reflect.set(errors, 'stackTraceLimit', 20);
  const { stack } = new errors();
  Reflect.set(errors, 'stackTraceLimit', limit);
  return String(stack);
}

const listen = EventTarget.prototype.addEventListener;
const nativeThen = Promise.prototype.then;

/** @param {Promise<unknown>} promise @param {Work} work */
function followPromise(promise, work) {
  return nativeThen.call(promise,
    (value) => { finish(work); return value; },
    (error) => { finish(work); throw error; });
}

/**
 * Credits a target's events to some work, until one of the last events ends it. The
 * listeners capture, so they run before the page's own.
 * @param {EventTarget} target @param {Work} work @param {string[]} last @param {string[]} [others]
 */
function followEvents(target, work, last, others = []) {
  const over = new AbortController();
  const options = { capture: true, signal: over.signal };
  for (const type of others) listen.call(target, type, () => enter(work), options);
  for (const type of last) listen.call(target, type, () => { over.abort(); finish(work); }, options);
}

/** @param {Function} callback @param {() => void} before @returns {Function} */
function preceded(callback, before) {
  return /** @this {unknown} @param {unknown[]} args */ function (...args) {
    before();
    return Reflect.apply(callback, this, args);
  };
}

/**
 * Wraps a function that schedules a callback, and those that cancel it.
 * @param {string} name @param {string[]} cancellers @param {(callback: Function, delay: number) => Work} start
 */
function wrapScheduler(name, cancellers, start) {
  /** @type {Map<unknown, Work>} */
  const scheduled = new Map();
  wrap(window, name, (native, self, [callback, ...rest]) => {
    if (typeof callback !== 'function') return Reflect.apply(native, self, [callback, ...rest]);
    const schedule = () => {
      work = start(callback, Number(rest[0]) || 0);
      if (work !== BACKGROUND) scheduled.set(id, work);
    };
    let work = BACKGROUND;
    const id = Reflect.apply(native, self, [preceded(callback, () => {
      scheduled.delete(id);
      finish(work);
      if (name === 'setInterval') schedule();
    }), ...rest]);
    schedule();
    return id;
  });
  for (const canceller of cancellers) {
    wrap(window, canceller, (native, self, args) => {
      pendingWork.delete(scheduled.get(args[0]) ?? BACKGROUND);
      scheduled.delete(args[0]);
      return Reflect.apply(native, self, args);
    });
  }
}

/** @type {WeakMap<Function, number>} */
const callbackIds = new WeakMap();
let lastCallbackId = 0;

/** A timer repeats when the same callback or call site asks for the same delay again. @param {Function} callback @param {number} delay @param {boolean} repeats */
function beginTimer(callback, delay, repeats) {
  const marks = () => {
    if (!callbackIds.has(callback)) callbackIds.set(callback, ++lastCallbackId);
    return [`${delay} ${callbackIds.get(callback)}`, `${delay} ${callSite()}`];
  };
  return begin(`a ${delay} ms timer`, { delay, repeats, marks: delay > QUICK_TIMER ? marks : undefined });
}

wrapScheduler('setTimeout', ['clearTimeout', 'clearInterval'], (callback, delay) => beginTimer(callback, delay, false));
wrapScheduler('setInterval', ['clearTimeout', 'clearInterval'], (callback, delay) => beginTimer(callback, delay, true));
wrapScheduler('requestAnimationFrame', ['cancelAnimationFrame'], () => begin('an animation frame', { patience: RENDERING_PATIENCE }));
const IDLE_CALLBACK = 'an idle callback';
wrapScheduler('requestIdleCallback', ['cancelIdleCallback'], () => begin(IDLE_CALLBACK, { patience: RENDERING_PATIENCE }));

/** @param {string} method @param {unknown} url @param {unknown} body @param {number} [patience] */
function beginRequest(method, url, body, patience) {
  const address = String(url).slice(0, 2000);
  // Long numbers are time stamps and cache busters, which would hide a poll.
  const marks = () => [`${address} ${typeof body === 'string' ? body.slice(0, 2000) : ''}`.replace(/\d{8,}/g, '') + callSite()];
  const work = begin(`${method} ${address.slice(0, 200)}`, { marks, patience });
  work.polls = work !== BACKGROUND;
  return work;
}

wrap(window, 'fetch', (native, self, args) => {
  const promise = Reflect.apply(native, self, args);
  const [resource, init] = args;
  const patience = init?.keepalive ? LONGEST_TIMER : Infinity;
  return followPromise(promise, beginRequest(init?.method ?? resource?.method ?? 'GET', resource?.url ?? resource, init?.body, patience));
});

/** @type {WeakMap<XMLHttpRequest, [string, unknown]>} */
const openedRequests = new WeakMap();
wrap(XMLHttpRequest.prototype, 'open', (native, self, args) => {
  const result = Reflect.apply(native, self, args);
  // Opening again drops a request in flight without an event.
  self.dispatchEvent(new Event('bridle:reopen'));
  openedRequests.set(self, [String(args[0]), args[1]]);
  return result;
});
wrap(XMLHttpRequest.prototype, 'send', (native, self, args) => {
  const result = Reflect.apply(native, self, args);
  if (self.readyState !== XMLHttpRequest.DONE) {
    const [method, url] = openedRequests.get(self) ?? ['GET', ''];
    followEvents(self, beginRequest(method, url, args[0]), ['loadend', 'bridle:reopen'], ['readystatechange', 'progress']);
  }
  return result;
});

const BODY_READERS = 'arrayBuffer blob bytes formData json text';
/** Methods that return a promise of something that is sure to come, by interface. */
const PROMISING = {
  Response: BODY_READERS,
  Blob: BODY_READERS,
  ReadableStreamDefaultReader: 'read',
  CacheStorage: 'open match has delete keys',
  Cache: 'match matchAll add addAll put delete keys',
  CookieStore: 'get getAll set delete',
  StorageManager: 'getDirectory estimate',
  FileSystemDirectoryHandle: 'getFileHandle getDirectoryHandle removeEntry',
  FileSystemFileHandle: 'getFile createWritable',
  FileSystemWritableFileStream: 'write close',
  SubtleCrypto: 'encrypt decrypt sign verify digest generateKey deriveKey deriveBits importKey exportKey',
  Clipboard: 'readText writeText read write',
  HTMLImageElement: 'decode',
  OffscreenCanvas: 'convertToBlob',
};
/** @param {any} owner @param {string} names @param {string} label */
function wrapPromising(owner, names, label) {
  for (const name of names.split(' ')) {
    wrap(owner, name, (native, self, args) =>
      followPromise(Reflect.apply(native, self, args), begin(`${label}.${name}()`, { marks: () => [Symbol()] })));
  }
}
for (const [name, methods] of Object.entries(PROMISING)) wrapPromising(globals[name]?.prototype, methods, name);
wrapPromising(WebAssembly, 'compile compileStreaming instantiate instantiateStreaming', 'WebAssembly');
wrapPromising(window, 'createImageBitmap', 'window');

wrap(Scheduler.prototype, 'postTask', (native, self, [callback, options]) => {
  const work = begin('a task', { delay: Number(options?.delay) || 0, yields: true });
  return followPromise(Reflect.apply(native, self, [preceded(callback, () => enter(work)), options]), work);
});
wrap(Scheduler.prototype, 'yield', (native, self, args) =>
  followPromise(Reflect.apply(native, self, args), begin('a task', { yields: true })));

wrap(HTMLCanvasElement.prototype, 'toBlob', (native, self, [callback, ...rest]) => {
  const work = begin('encoding an image', { patience: 3000 });
  return Reflect.apply(native, self, [preceded(callback, () => finish(work)), ...rest]);
});

/**
 * Wraps methods whose work ends with an event on what they return, or else on their object.
 * @param {any} owner @param {string} names @param {string} label @param {string[]} last @param {string[]} others
 */
function wrapEventful(owner, names, label, last, others) {
  for (const name of names.split(' ')) {
    wrap(owner, name, (native, self, args) => {
      const result = Reflect.apply(native, self, args);
      followEvents(result ?? self, begin(label, { marks: () => [Symbol()] }), last, others);
      return result;
    });
  }
}
wrapEventful(IDBFactory.prototype, 'open deleteDatabase', 'opening a database', ['success', 'error', 'blocked'], ['upgradeneeded']);
wrapEventful(IDBDatabase.prototype, 'transaction', 'a database transaction', ['complete', 'abort'], ['success', 'error']);
wrapEventful(FileReader.prototype, 'readAsText readAsDataURL readAsArrayBuffer readAsBinaryString', 'reading a file', ['loadend'], ['load', 'error']);

wrap(Document.prototype, 'startViewTransition', (native, self, args) => {
  const transition = Reflect.apply(native, self, args);
  const work = begin('a view transition', { patience: 3000, marks: () => [callSite()] });
  nativeThen.call(transition.finished, () => finish(work), () => finish(work));
  return transition;
});

// These call back in the next rendering.
for (const observer of [IntersectionObserver, ResizeObserver]) {
  wrap(observer.prototype, 'observe', (native, self, args) => {
    watchesLayout = true;
    if (observedIn !== running || !running) beginFrame();
    observedIn = running;
    return Reflect.apply(native, self, args);
  });
}
let watchesLayout = false;
/** @type {Work | null} */
let observedIn = null;

for (const name of ['back', 'forward', 'go']) {
  wrap(History.prototype, name, (native, self, args) => {
    followEvents(window, begin('a move in history', { patience: 300 }), ['popstate']);
    return Reflect.apply(native, self, args);
  });
}
