// Finds targets that will name an element again on a later visit, whatever has become of
// classes, ids, order and prices. The host checks each before it uses it.

const ITEM_ROLES = setOf('row listitem article');
const AMOUNT = String.raw`\d+(?:[.,\s]\d+)*`;
/** Prices and counts in brackets, which change while what they are part of stays the same thing. */
const FIGURES = new RegExp(String.raw`(?<=\p{Sc}\s?)${AMOUNT}|${AMOUNT}(?=\s?\p{Sc})|(?<=\()\d+(?=(?: items?)?\)$)`, 'gu');
const PASSING = /\p{Sc}|\d:\d\d|^\d+\s|\b(?:ago|today|yesterday|just now)\b/iu;
const TITLES = 'h1,h2,h3,h4,h5,h6,th,dt,legend,[role=heading],[role=rowheader]';
const LONGEST_KEY = 100;

/** @param {string} text */
const literally = (text) => text.replace(/[$()*+./?[\\\]^{|}]/g, '\\$&').replace(/["'>]/g, (mark) => `\\x${mark.charCodeAt(0).toString(16)}`);

/** @param {string} role @param {string} name @returns {Step[]} */
function stepsByName(role, name) {
  const words = name.split(FIGURES);
  const exact = { by: 'role', role, value: clip(name, LONGEST_NAME) };
  if (words.length === 1 || name.length > LONGEST_NAME || !/\p{L}{2}/u.test(words.join(''))) return [exact];
  return [{ by: 'role-regex', role, value: `/^${words.map(literally).join(String.raw`[\d.,\s]+`)}$/` }, exact];
}

/** @param {Element} element @param {string[]} names @returns {Step[]} */
const stepsByAttributes = (element, names) => names.flatMap((name) => {
  const value = element.getAttribute(name);
  return value && value.length < LONGEST_KEY && hidden(value) === value ? [{ by: 'css', value: `${element.localName}[${name}=${JSON.stringify(value)}]` }] : [];
});

/**
 * What an element is called, best first. One that has a name is never addressed without it.
 * @param {Element} element @param {boolean} reading whether its text is what may change @returns {Step[]}
 */
function ownSteps(element, reading) {
  const control = controlOf(element);
  const role = ['generic', 'none'].includes(roleOf(control)) ? '' : roleOf(control);
  const { name, fromContent } = naming(control, roleOf(control), role !== 'row' && NAMED_BY_CONTENT.has(role));
  if (name && !(reading && fromContent)) return role ? stepsByName(role, name) : [{ by: 'label', value: name }];
  const text = VALUE_ROLES.has(role) || ITEM_ROLES.has(role) ? '' : fold(textOf(element));
  if (text && text.length <= LONGEST_KEY && !reading) return [{ by: 'text', value: text }];
  const caption = reading && /^\p{L}[\p{L} ]{2,40}(?::|(?= ?#?\p{Sc}?\d))/u.exec(text);
  return [
    ...['status', 'alert', 'main', 'dialog'].includes(role) || (role && !reading && !ITEM_ROLES.has(role)) ? [{ by: 'role', role, value: '' }] : [],
    ...stepsByAttributes(element, ['data-testid', 'name']),
    ...caption ? [{ by: 'text-regex', value: `/^${literally(caption[0])}/` }] : [],
    ...element.matches('h1,canvas,video,svg') ? [{ by: 'css', value: element.localName }] : [],
    ...reading || ITEM_ROLES.has(role) ? [] : stepsByAttributes(element, ['href', 'id', 'class']),
  ];
}

/**
 * The texts by which a row or card is known, best first: those that the task mentions, then
 * headings and links. `telling` ones need no second.
 * @param {Element} item @param {(holder: Element) => boolean} isLeftOut @param {string} hint
 */
function keysOf(item, isLeftOut, hint) {
  const keys = [];
  for (const holder of [item, ...allElements(item).slice(0, 300)]) {
    const text = drawnChildren(holder).filter(isText).map((node) => fold(node.data)).find(Boolean);
    const control = holder.closest('button,label,option,[role=button]');
    if (!text || text.length > LONGEST_KEY || /\p{Sc}/u.test(text) || !isVisible(holder) || isLeftOut(holder) || (control && item.contains(control))) continue;
    const mentioned = text.length > 2 && new RegExp(`(?<![\\p{L}\\d])${literally(text)}(?![\\p{L}\\d])`, 'iu').test(hint);
    const titled = item.contains(holder.closest(TITLES));
    const weak = PASSING.test(text) || !/\p{L}{2}|\d{3}/u.test(text);
    keys.push({ text, holder, telling: titled || mentioned, rank: -4 * Number(mentioned) - 2 * Number(titled) - Number(item.contains(holder.closest('a'))) + 8 * Number(weak && !mentioned) });
  }
  return keys.sort((one, other) => one.rank - other.rank).slice(0, 4);
}

/** Ways to name something that holds an element. @param {Element} outer @param {(holder: Element) => boolean} isLeftOut @param {string} hint @returns {Step[][]} */
function contextSteps(outer, isLeftOut, hint) {
  const role = ['generic', 'none'].includes(roleOf(outer)) ? '' : roleOf(outer);
  const { name } = naming(outer, role || 'generic', false);
  if (role && name) return stepsByName(role, name).map((step) => [step]);
  // A list is not known by one of its items.
  const keys = keysOf(outer, (holder) => isLeftOut(holder) || (!ITEM_ROLES.has(role) && outer.contains(holder.closest('li,tr,article'))), hint);
  const keyed = keys.map((key) => {
    const second = key.telling ? undefined : keys.find((other) => other !== key && other.rank <= 0);
    /** @type {Step[]} */
    const steps = ITEM_ROLES.has(role) ? [{ by: 'role', role, value: key.text }]
      : [{ by: 'text', value: key.text }, { by: 'up', value: String(lineage(controlFor(key.holder)).toArray().indexOf(outer)) }];
    return second ? [...steps, { by: 'has-text', value: second.text }] : steps;
  });
  return ['banner', 'contentinfo', 'navigation', 'main', 'dialog', 'search', 'complementary'].includes(role) ? [[{ by: 'role', role, value: '' }], ...keyed] : keyed;
}

/** @param {Element} element @param {boolean} reading @param {string} hint @returns {Generator<Step[]>} */
function* addressesOf(element, reading, hint) {
  const own = ownSteps(element, reading);
  const around = lineage(drawnParent(element)).filter((outer) => outer !== document.body && outer !== document.documentElement).take(12).toArray();
  const isOwn = (/** @type {Element} */ holder) => holds(element, holder);
  const contexts = (/** @type {Element} */ outer) => contextSteps(outer, isOwn, hint);

  // The only Delete button today may be another row's tomorrow.
  const item = around.find((outer) => ITEM_ROLES.has(roleOf(outer)));
  const [key] = item ? keysOf(item, () => false, hint) : [];
  const needsItem = item && key && key.rank <= 0 && !isOwn(key.holder) && !nameOf(element).includes(key.text) && !item.closest('nav,[role=menu],[role=menubar]');
  for (const step of own) {
    if (needsItem) for (const context of contexts(item)) yield [...context, step];
    yield [step];
    for (const outer of around) for (const context of contexts(outer)) yield [...context, step];
  }
  if (!reading && !own.length) yield* contextSteps(element, () => false, hint);
  // Only their order tells twins apart.
  const twin = reading ? undefined : own.at(-1) ?? { by: 'css', value: element.localName };
  for (const context of twin ? [...item ? contexts(item) : [], []] : []) {
    const steps = [...context, /** @type {Step} */ (twin)];
    yield [...steps, { by: 'nth', value: String(locateAll(steps).indexOf(element)) }];
  }
}

/**
 * For reading, an element that nothing but its own text names gives way to what holds it.
 * @param {{ref: string, reading: boolean, hint: string}} request @returns {{steps: Step[], ref: string} | null}
 */
function lastingTarget({ ref, reading, hint }) {
  const wanted = elementOf(ref);
  const deadline = performance.now() + 3000;
  for (const element of lineage(wanted).take(reading ? 30 : 1)) {
    if (element === document.body) break;
    const mayChange = (/** @type {Element} */ holder) => holds(wanted, holder) && (holder === wanted || !holder.closest(TITLES));
    const ways = reading && element.textContent.length < 300 ? contextSteps(element, mayChange, hint) : [];
    for (const steps of Iterator.from([ways.values(), addressesOf(element, reading, hint)]).flatMap((each) => each)) {
      const matches = performance.now() < deadline || steps.at(-1)?.by === 'nth' ? locateAll(steps) : [];
      if (matches.length === 1 && controlOf(matches[0]) === controlOf(element)) return { steps, ref: refOf(matches[0]) };
    }
  }
  return null;
}

/** The fewest blocks of text that show some facts, a page's own announcements first. @param {{facts: string[], most: number}} request */
function showing({ facts, most }) {
  const elements = allElements(document);
  /** @type {Map<Element, Set<string>>} */
  const shown = new Map();
  for (const fact of facts) {
    for (const holder of holdersOf(elements, (text) => text.toLowerCase().includes(fact)).slice(0, 30)) {
      const block = lineage(holder).find((outer) => getComputedStyle(outer).display !== 'inline') ?? holder;
      shown.set(block, (shown.get(block) ?? new Set()).add(fact));
    }
  }
  const chosen = [];
  for (let left = new Set(facts); chosen.length < most;) {
    const worth = (/** @type {[Element, Set<string>]} */ [block, has]) => has.intersection(left).size * (block.closest('[role=status],[role=alert],output') ? 1.1 : 1);
    const [best] = [...shown].sort((one, other) => worth(other) - worth(one));
    if (!best || !worth(best)) break;
    chosen.push(describe(best[0]));
    left = left.difference(best[1]);
  }
  return chosen;
}

/** Brings a place within an element into view, and returns it as a point of the viewport. @param {{ref: string, x: number, y: number}} request */
function pointIn({ ref, x, y }) {
  const element = elementOf(ref);
  if (x >= boxOf(element).width || y >= boxOf(element).height) throw new Failure('target_not_found', `${mention(element)} does not reach to ${x},${y}.`, 'Give a place within it.');
  const now = () => ({ x: boxOf(element).x + x, y: boxOf(element).y + y });
  for (const outer of lineage(drawnParent(element))) {
    if (holds(element, elementAt(now().x, now().y))) break;
    const { left, top, width, height } = outer === document.scrollingElement ? new DOMRect(0, 0, innerWidth, innerHeight) : boxOf(outer);
    outer.scrollBy({ left: now().x - left - width / 2, top: now().y - top - height / 2, behavior: 'instant' });
  }
  const hit = elementAt(now().x, now().y);
  if (!holds(element, hit)) throw unreachable(element, hit);
  return now();
}

/** Whether the viewport shows something that only a picture conveys. */
function isPictorial() {
  return watchedRoots().some((root) => [...root.querySelectorAll('canvas,embed,object,img[usemap],svg:not([aria-hidden=true])')].some((element) => {
    const box = boxOf(element);
    return inViewport(box) && box.width * box.height >= (element.localName === 'svg' ? 60000 : 5000) && isVisible(element);
  }));
}
