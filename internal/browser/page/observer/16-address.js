// Finds targets that will name an element again on a later visit, whatever has become of
// classes, ids, order and prices. The host checks each before it uses it.

const ITEM_ROLES = setOf('row listitem article');
const AMOUNT = String.raw`\d+(?:[.,\s]\d+)*`;
/** Prices and counts in brackets, which change while what they are part of stays the same thing. */
const FIGURES = new RegExp(String.raw`(?<=\p{Sc}\s?)${AMOUNT}|${AMOUNT}(?=\s?\p{Sc})|(?<=\()\d+(?=(?: items?)?\)$)`, 'gu');
const PASSING = /\p{Sc}|\d:\d\d|^\d+\s|\b(?:ago|today|yesterday|just now)\b/iu;
const TITLES = 'h1,h2,h3,h4,h5,h6,th,dt,legend,[role=heading],[role=rowheader]';
const CARD_CLASS = /(?:^|[\s_-])(?:card|tile|item|product)(?:$|\s)/i;
const LONGEST_KEY = 100;

/** @typedef {(holder: Element, text: string) => boolean} LeftOut */
/** @typedef {{text: string, step: Step, holder: Element, order: number, mentioned: boolean, titled: boolean, weak: boolean, rank: number}} Key */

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

/** @param {Element} element */
const statedRole = (element) => (['generic', 'none'].includes(roleOf(element)) ? '' : roleOf(element));

/**
 * What an element is called, best first. One that has a name is never addressed without it.
 * @param {Element} element @param {boolean} reading whether its text is what may change @returns {Step[]}
 */
function ownSteps(element, reading) {
  const control = controlOf(element);
  const role = statedRole(control);
  const { name, fromContent } = naming(control, roleOf(control), role !== 'row' && NAMED_BY_CONTENT.has(role));
  if (name && !(reading && fromContent)) {
    const steps = role ? stepsByName(role, name) : [{ by: 'label', value: name }];
    // A link that holds a title and a price is also known by the title.
    return steps.length > 1 && fromContent ? steps.toSpliced(1, 0, ...keysOf(element, () => false, '').filter((key) => !key.weak).slice(0, 1).map((key) => key.step)) : steps;
  }
  const text = VALUE_ROLES.has(role) || ITEM_ROLES.has(role) ? '' : fold(textOf(element));
  if (text && text.length <= LONGEST_KEY && !reading) return [{ by: 'text', value: text }];
  const caption = reading && /^\p{L}[\p{L} ]{2,40}(?::|(?= ?#?\p{Sc}?\d))/u.exec(text);
  const opening = text && !reading && !element.querySelector('p,div,li,tr') ? [{ by: 'text-regex', value: `/^${literally(fold(element.textContent).slice(0, 60))}/` }] : [];
  const byRoleAlone = [{ by: 'role', role, value: '' }];
  const acting = !reading && !ITEM_ROLES.has(role);
  return [
    ...['status', 'alert', 'main', 'dialog'].includes(role) ? byRoleAlone : [],
    ...stepsByAttributes(element, ['data-testid', 'name']),
    ...opening,
    ...acting && role ? byRoleAlone : [],
    ...element.matches('section') ? stepsByAttributes(element, ['id']) : [],
    ...caption ? [{ by: 'text-regex', value: `/^${literally(caption[0])}/` }] : [],
    ...element.matches('h1,canvas,video,svg') ? [{ by: 'css', value: element.localName }] : [],
    // An id with a number in it is counted out afresh on each visit.
    ...acting ? stepsByAttributes(element, /\d/.test(element.id) ? ['href', 'class'] : ['href', 'id', 'class']) : [],
  ];
}

/** An element's own text, a picture's name or what a field was given, and the step that finds it so. @param {Element} holder @returns {[string, Step]} */
function wordsOf(holder) {
  const [filled] = holder instanceof HTMLInputElement && ['text', 'email'].includes(holder.type) ? stepsByAttributes(holder, ['value']) : [];
  if (filled) return [holder.getAttribute('value') ?? '', filled];
  const written = drawnChildren(holder).filter(isText).map((node) => fold(node.data)).find(Boolean);
  const value = written ?? fold(holder.getAttribute('alt') ?? '');
  return [value, { by: written ? 'text' : 'label', value }];
}

/**
 * The texts by which a row or card is known, best first: those that the task mentions, then
 * headings and links. Weak ones, such as times and prices, may soon be another's.
 * @param {Element} item @param {LeftOut} isLeftOut @param {string} hint @returns {Key[]}
 */
function keysOf(item, isLeftOut, hint) {
  const keys = [];
  const beside = fold((item.nextElementSibling ?? item.previousElementSibling)?.textContent.slice(0, 5000) ?? '');
  for (const holder of [item, ...allElements(item).slice(0, 300)]) {
    const [text, step] = wordsOf(holder);
    // The words of a control are the same in every row, but for those beside a box to tick.
    const control = holder.closest('button,option,[role=button],label:has(select,textarea,input:not([type=checkbox],[type=radio]))');
    if (!text || text.length > 5 * LONGEST_KEY || !isVisible(holder) || isLeftOut(holder, text) || (control && item.contains(control))) continue;
    const mentioned = text.length > 2 && new RegExp(`(?<![\\p{L}\\d])${literally(text)}(?![\\p{L}\\d])`, 'iu').test(hint);
    const titled = item.contains(holder.closest(TITLES));
    const weak = /\p{Sc}/u.test(text) || (!mentioned && (text.length > LONGEST_KEY || PASSING.test(text) || !/\p{L}{2}|\d{3}/u.test(text)));
    const rank = 16 * Number(weak) - 8 * Number(mentioned) - 4 * Number(titled) + 2 * Number(beside.includes(text)) - Number(item.contains(holder.closest('a'))) + Number(step.by !== 'text');
    keys.push({ text, step, holder, order: keys.length, mentioned, titled, weak, rank });
  }
  return keys.sort((one, other) => one.rank - other.rank).slice(0, 4);
}

/** Whether an element is one of a kind that a page has more or fewer of from day to day. @param {Element} element */
function isItem(element) {
  if (statedRole(element) || element.closest('form')) return ITEM_ROLES.has(roleOf(element));
  /** @param {Element | null} each @returns {string} */
  const shape = (each, depth = 3) => (each && depth ? `${each.localName}.${each.classList[0]} ${shape(each.firstElementChild, depth - 1)}` : '');
  return CARD_CLASS.test(element.classList.value) || [element.previousElementSibling, element.nextElementSibling].some((next) => shape(next) === shape(element));
}

/**
 * Ways to name something that holds an element, by its lasting texts or else by its weak ones.
 * @param {Element} outer @param {LeftOut} isLeftOut @param {string} hint @returns {Step[][]}
 */
function contextSteps(outer, isLeftOut, hint, weak = false) {
  const role = statedRole(outer);
  const { name } = naming(outer, role || 'generic', false);
  if (role && name) return weak ? [] : stepsByName(role, name).map((step) => [step]);
  const depthOf = (/** @type {Element} */ holder) => lineage(controlFor(holder)).toArray().indexOf(outer);
  // A list is not known by one of its items.
  const isInner = (/** @type {Element | null} */ item) => item !== outer && outer.contains(item);
  const keys = keysOf(outer, (holder, text) => isLeftOut(holder, text) || depthOf(holder) < 0 || isInner(holder.closest('li,tr,article')), hint);
  const through = (/** @type {Key} */ key) => [key.step, { by: 'up', value: String(depthOf(key.holder)) }];
  const keyed = keys.filter((key) => key.weak === weak).map((key) => {
    // A text that is no title may be a state, such as "Due", which passes to another row.
    const second = key.titled ? undefined : keys.find((other) => other !== key && !other.weak && other.holder !== outer && (other.mentioned || !key.mentioned));
    return [...ITEM_ROLES.has(role) && key.step.by !== 'css' ? [{ by: 'role', role, value: key.text }] : through(key), ...second ? through(second) : []];
  });
  return !weak && ['banner', 'contentinfo', 'navigation', 'main', 'dialog', 'search', 'complementary'].includes(role) ? [[{ by: 'role', role, value: '' }], ...keyed] : keyed;
}

/**
 * The row or card without which an element's name means little: the only Delete button today
 * may be another row's tomorrow. An element that is its item's title needs none.
 * @param {Element} element @param {Element[]} around
 */
function itemOf(element, around) {
  for (const item of element.closest('nav,[role=menu],[role=menubar]') ? [] : around.filter(isItem)) {
    const [title] = keysOf(item, (holder) => holder === element && holder.matches('input'), '').filter((key) => !key.weak).sort((one, other) => Number(other.titled) - Number(one.titled) || one.order - other.order);
    const isOwn = title && (holds(element, title.holder) || nameOf(element).includes(title.text));
    if (title) return isOwn ? undefined : item;
  }
  return undefined;
}

/** @param {Element} element @param {boolean} reading @param {LeftOut} mayChange @param {string} hint @returns {Generator<Step[]>} */
function* addressesOf(element, reading, mayChange, hint) {
  const own = ownSteps(element, reading);
  const around = lineage(drawnParent(element)).filter((outer) => outer !== document.body && outer !== document.documentElement).take(12).toArray();
  const contexts = (/** @type {Element} */ outer, weak = false) => contextSteps(outer, (holder, text) => holds(element, holder) || mayChange(holder, text), hint, weak);
  const byParts = (weak = false) => ((reading ? element.textContent.length < 3000 : !CONTROL_ROLES.has(roleOf(controlOf(element)))) ? contextSteps(element, mayChange, hint, weak) : []);
  const item = itemOf(element, around);

  // The whole text of a tile has its price in it.
  const isTile = !statedRole(element) && element.childElementCount > 1 && own[0]?.by === 'text' && (!item || isItem(element));
  if (reading || isTile || ITEM_ROLES.has(roleOf(element))) yield* byParts();
  for (const step of own) {
    for (const context of item ? contexts(item) : []) yield [...context, step];
    yield [step];
    for (const outer of around) for (const context of contexts(outer)) yield [...context, step];
  }
  if (!reading) yield* byParts();
  yield* byParts(true);
  for (const outer of around.slice(0, 4)) for (const context of contexts(outer, true)) yield* own.map((step) => [...context, step]);
  // Only their order tells twins apart.
  for (const context of reading ? [] : [...item ? contexts(item) : [], []]) {
    const steps = [...context, own.at(-1) ?? { by: 'css', value: element.localName }];
    yield [...steps, { by: 'nth', value: String(locateAll(steps).findIndex((match) => holds(element, match))) }];
  }
}

/**
 * For reading, an element that nothing but its own text names gives way to what holds it. For
 * acting, unless it must be `exact`, a plain wrapper gives way to what holds its text.
 * @param {{ref: string, reading: boolean, exact: boolean, hint: string, variables: string[] | null}} request
 * @returns {{steps: Step[], ref: string} | null}
 */
function lastingTarget({ ref, reading, exact, hint, variables }) {
  const wanted = elementOf(ref);
  const deadline = performance.now() + 3000;
  /** @type {LeftOut} */
  const mayChange = (holder, text) => reading && (/\p{Sc}/u.test(text) || (holds(wanted, holder) && (holder === wanted || !holder.closest(TITLES))));
  // A variable cannot stand within a pattern.
  const hidesVariable = (/** @type {Step} */ step) => step.by.endsWith('-regex') && variables?.some((value) => /\p{L}/u.test(value) && step.value.includes(literally(value)));
  for (const element of lineage(wanted).take(reading ? 30 : 1).filter((each) => each !== document.body && each !== document.documentElement)) {
    const isWrapperOf = (/** @type {Element} */ match) => !reading && !exact && !statedRole(element) && holds(element, match)
      && !CONTROL_ROLES.has(roleOf(match)) && match.textContent.trim() === element.textContent.trim();
    for (const steps of addressesOf(element, reading, mayChange, hint).filter((each) => !each.some(hidesVariable))) {
      if (performance.now() > deadline) return null;
      const [match, another] = locateAll(steps);
      if (match && !another && (controlOf(match) === controlOf(element) || isWrapperOf(match))) return { steps, ref: refOf(match) };
    }
  }
  return null;
}

/**
 * The fewest blocks of text that show some facts. Of equals it takes a page's own announcements,
 * and then what is beside something that the hint mentions.
 * @param {{facts: string[], most: number, hint: string}} request
 */
function showing({ facts, most, hint }) {
  const elements = allElements(document);
  /** @type {Map<Element, Set<string>>} */
  const shown = new Map();
  for (const fact of facts) {
    const whole = new RegExp(String.raw`(?<!\d[.,]?)${literally(fact)}(?:[.,]0+)?(?![.,]?\d)`, 'i');
    for (const holder of holdersOf(elements, (text) => text.toLowerCase().includes(fact)).filter((each) => whole.test(each.textContent)).slice(0, 30)) {
      const block = lineage(holder).find((outer) => getComputedStyle(outer).display !== 'inline') ?? holder;
      shown.set(block, (shown.get(block) ?? new Set()).add(fact));
    }
  }
  const merit = (/** @type {Element} */ block) => (block.closest('[role=status],[role=alert],output') ? 2
    : Number(keysOf(lineage(block).take(4).find(isItem) ?? block, () => false, hint).some((key) => key.mentioned && !key.weak)));
  const blocks = [...shown].map(([block, has]) => ({ block, has, merit: merit(block) }));
  const chosen = [];
  for (let left = new Set(facts); chosen.length < most;) {
    const news = (/** @type {{has: Set<string>}} */ { has }) => has.intersection(left).size;
    const [best] = blocks.toSorted((one, other) => news(other) - news(one) || other.merit - one.merit);
    if (!best || !news(best)) break;
    chosen.push(describe(best.block));
    left = left.difference(best.has);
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
