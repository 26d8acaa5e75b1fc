// Finds the elements that a target names. A target is matched whole or not at all, so that
// "Pay" never presses "Pay later".

/**
 * One step of a target, as the host parsed it.
 * @typedef {{by: string, role?: string, value: string}} Step
 */

/** @param {ParentNode} scope @param {string} selector @param {boolean} [firstOnly] */
function bySelector(scope, selector, firstOnly = false) {
  try {
    const direct = firstOnly || selector.includes(':scope') ? [...scope.querySelectorAll(selector)] : [];
    return direct.length ? direct : selectDeep(scope, selector);
  } catch {
    throw new Failure('invalid_arguments', `${JSON.stringify(selector)} is not a CSS selector.`, 'Use standard CSS, such as "table tr" or "a.next".');
  }
}

/** @param {Node} scope @param {string} path */
function byXPath(scope, path) {
  try {
    const result = document.evaluate(path, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
    return Array.from({ length: result.snapshotLength }, (_, index) => /** @type {Node} */ (result.snapshotItem(index))).filter(isElement);
  } catch {
    throw new Failure('invalid_arguments', `${JSON.stringify(path)} is not an XPath that selects elements.`, 'Correct it, or use a ref.');
  }
}

/** @param {Element[]} elements */
function innermost(elements) {
  const outer = new Set(elements.flatMap((element) => [...lineage(drawnParent(element))]));
  return elements.filter((element) => !outer.has(element));
}

/**
 * The innermost elements whose text passes a test. Whatever fails it is not searched further.
 * @param {Element[]} elements all elements of a scope, in order @param {(text: string) => boolean} contains
 */
function holdersOf(elements, contains) {
  /** @type {Set<Node | null>} */
  const failed = new Set();
  return innermost(elements.filter((element) => {
    const passes = !failed.has(element.parentNode) && !UNDRAWN_TAGS.has(element.localName) && contains(element.textContent);
    if (!passes) failed.add(element);
    return passes || (shadowOf(element) && [...shadowOf(element)?.childNodes ?? []].some((node) => isText(node) && contains(node.data)));
  }).filter((element) => isVisible(element.closest('select') ?? element)));
}

/** Those that read exactly as wanted or, if none does, those that differ only in case. @param {Element[]} elements @param {(element: Element) => string} read @param {string} wanted */
function reading(elements, read, wanted) {
  const texts = elements.map(read);
  // A snapshot shortens long names, and its form of them must still match.
  const exact = elements.filter((_, index) => texts[index] === wanted || (wanted.endsWith('…') && clip(texts[index], wanted.length) === wanted));
  return exact.length ? exact : elements.filter((_, index) => texts[index].toLowerCase() === wanted.toLowerCase());
}

/** @param {Element[]} elements @param {string} text */
function byText(elements, text) {
  const wanted = squeezed(text);
  /** @param {Element} element */
  const ownOrWhole = (element) => {
    const own = drawnChildren(element).filter(isText).map((node) => fold(node.data));
    return own.find((part) => part.toLowerCase() === text.toLowerCase()) ?? fold(textOf(element));
  };
  const holders = holdersOf(elements, (content) => squeezed(content).includes(wanted));
  return reading(holders.filter((element) => element.textContent.length < 100 * text.length + 1000), ownOrWhole, text);
}

/** What a reader sees of an element: itself, the label that stands for it, or nothing. @param {Element} element */
function asSeen(element) {
  if (isVisible(element)) return element instanceof HTMLLabelElement && controlOf(element) !== element ? [] : [element];
  return labelsFor(element).filter((label) => controlOf(label) === element && isVisible(label)).slice(0, 1);
}

/** @param {Element[]} elements @param {string} name */
function byLabel(elements, name) {
  const named = elements.filter((element) => hasAuthorName(element) || element.hasAttribute('title') || CONTROL_ROLES.has(roleOf(element)) || element.localName === 'img').flatMap(asSeen);
  const matches = reading(named, (element) => nameOf(controlOf(element)), name);
  return matches.length ? matches : reading(named, (element) => fold(element.getAttribute('placeholder') ?? ''), name);
}

/** @param {Element[]} elements @param {string} role @param {string} name */
function byRole(elements, role, name) {
  const ofRole = elements.filter((element) => roleOf(element) === role).flatMap(asSeen);
  if (!name) return ofRole;
  const named = role === 'row' ? reading(ofRole, (row) => naming(row, role, false).name, name) : reading(ofRole, (element) => nameOf(controlOf(element)), name);
  if (named.length || CONTROL_ROLES.has(role)) return named;
  // A row or card has no name, and is known by something in it.
  const candidates = new Set(ofRole);
  const inner = [...byText(elements, name), ...byLabel(elements, name)];
  return [...new Set(inner.flatMap((element) => lineage(element).find((outer) => candidates.has(outer)) ?? []))];
}

/** Text names the control that it is in or labels. @param {Element} element */
function controlFor(element) {
  const outer = lineage(element).take(4).find((step) => step instanceof HTMLLabelElement || CONTROL_ROLES.has(roleOf(step)));
  if (outer instanceof HTMLLabelElement) return outer.control && isVisible(outer.control) ? outer.control : outer;
  return outer && !VALUE_ROLES.has(roleOf(outer)) && roleOf(outer) !== 'listbox' ? outer : element;
}

/** @param {string} written as /source/flags */
function regexOf(written) {
  const end = written.lastIndexOf('/');
  try {
    return new RegExp(written.slice(1, end), written.slice(end + 1));
  } catch {
    throw new Failure('invalid_arguments', `${written} is not a regular expression.`, 'Correct it, or put it in quotes if it is plain text.');
  }
}

/** Returns a reader of all the text in an element, shown or not, which reads each node once. */
function wholeTextReader() {
  /** @type {Map<Node, string>} */
  const known = new Map();
  /** @param {Node} node @returns {string} */
  const raw = (node) => {
    if (!isElement(node)) return isText(node) ? node.data : '';
    if (UNDRAWN_TAGS.has(node.localName)) return '';
    if (node instanceof HTMLInputElement) return node.type === 'submit' || node.type === 'button' ? node.value : '';
    if (!known.has(node)) known.set(node, [...node.childNodes, ...shadowOf(node)?.childNodes ?? []].map(raw).join(''));
    return known.get(node) ?? '';
  };
  return (/** @type {Element} */ element) => fold(raw(element));
}

/** @param {Element[]} elements @param {Step} step @param {boolean} literal */
function byRegex(elements, { by, role = '', value }, literal) {
  const regex = regexOf(value);
  if (by === 'role-regex') return byRole(elements, role, '').filter((element) => regex.test(nameOf(controlOf(element))));
  if (by === 'text-regex') {
    const read = wholeTextReader();
    const holders = innermost(elements.filter((element) => !UNDRAWN_TAGS.has(element.localName) && regex.test(read(element))));
    return literal ? holders : holders.filter(isVisible).map(controlFor);
  }
  const all = elements.filter(by === 'label-regex'
    ? (element) => (hasAuthorName(element) || labelsFor(element).length > 0) && regex.test(nameOf(element))
    : (element) => element.hasAttribute(role) && regex.test(fold(element.getAttribute(role) ?? '')));
  return literal ? all : all.flatMap(asSeen);
}

/** What is left of the matches so far, if a step is one that narrows them. @param {Element[]} found @param {Step} step */
function narrowed(found, { by, value }) {
  if (by === 'nth') {
    if (!/^-?\d+$/.test(value)) throw new Failure('invalid_arguments', `nth=${value} is not a position.`, 'Count from 0, or from -1 for the last.');
    return [found.at(Number(value)) ?? []].flat();
  }
  if (by === 'up') {
    if (!/^\d+$/.test(value)) throw new Failure('invalid_arguments', `up=${value} is not a number of levels.`, 'Write up=1 for the parent.');
    return [...new Set(found.flatMap((element) => lineage(element).drop(Number(value)).take(1).toArray()))];
  }
  if (by === 'is' || by === 'is-not') {
    const states = (/** @type {Element} */ element) => statesOf(controlOf(element), roleOf(controlOf(element)));
    return found.filter((element) => (value === 'visible' ? isVisible(element) : states(element).includes(value)) === (by === 'is'));
  }
  if (!by.startsWith('has-')) return undefined;
  const read = wholeTextReader();
  const regex = by.endsWith('-regex') ? regexOf(value) : undefined;
  const has = (/** @type {string} */ text) => regex?.test(text) ?? text.toLowerCase().includes(fold(value).toLowerCase());
  return found.filter((element) => has(read(element)) !== by.startsWith('has-not'));
}

/**
 * @param {ParentNode & Node} scope @param {Step} step
 * @param {boolean} [literal] whether to take every match, and not only those that a reader would mean
 * @returns {Element[]}
 */
function match(scope, step, literal = false) {
  const { by, role = '', value } = step;
  if (by === 'css' || by === 'xpath' || by === 'testid') {
    const all = by === 'xpath' ? byXPath(scope, value) : bySelector(scope, by === 'css' ? value : `[data-testid="${CSS.escape(value)}"]`);
    // Hidden matches count only when there is no other, as for a file input.
    return !literal && all.some(isVisible) ? all.filter(isVisible) : all;
  }
  const elements = allElements(scope);
  if (by.endsWith('-regex')) return byRegex(elements, step, literal);
  if (by === 'role') return byRole(elements, role, fold(value));
  if (by === 'label') return byLabel(elements, fold(value));
  if (by === 'text') return byText(elements, fold(value)).map(controlFor);

  if (KNOWN_ROLES.has(value) || value === 'iframe') {
    const ofRole = byRole(elements, value, '');
    if (ofRole.length) return ofRole;
  }
  const found = [...byLabel(elements, fold(value)), ...byText(elements, fold(value)).map(controlFor)];
  const controls = found.filter((element) => CONTROL_ROLES.has(roleOf(controlOf(element))));
  if (found.length) return controls.length ? controls : innermost(found);
  // "Details" is a word, though it is a valid selector too.
  const likeSelector = /^[a-z#.[*:]/.test(value) && CSS.supports(`selector(:is(${value}))`) && /^[a-z\d-]+$|[#.[:>+~ ]/.test(value);
  return likeSelector && CSS.supports(`selector(${value.split(',')[0]})`) ? match(scope, { by: 'css', value }) : [];
}

/** @param {Element} element */
function inContext(element) {
  const place = lineage(drawnParent(element)).find((outer) => PLACE_ROLES.has(roleOf(outer)) || outer.matches('form,fieldset,nav,header,footer'));
  const around = place ?? drawnParent(element);
  const text = around && clip(contentText(around), 50);
  return mention(element) + (around && text ? ` in ${roleAndName(roleOf(around), text)}` : '');
}

/** @param {Step[]} steps @param {string} [within] */
function locateAll(steps, within) {
  /** @type {(ParentNode & Node)[]} */
  let scopes = [within ? elementOf(within) : document];
  /** @type {Element[]} */
  let found = within ? [elementOf(within)] : [];
  const literal = steps[0].by === ':document';
  for (const step of steps.slice(Number(literal))) {
    scopes = found = narrowed(found, step) ?? [...new Set(scopes.slice(0, literal ? Infinity : 500).flatMap((scope) => match(scope, step, literal)))];
    if (literal && step.by.startsWith('role')) scopes = found = found.filter((element) => !element.closest('[aria-hidden=true]'));
  }
  // Behind a modal dialog nothing can be meant, if something in it matches too.
  const modal = found.length > 1 && !literal ? [...overlays()].findLast((overlay) => overlay.matches(':modal,[aria-modal=true]')) : undefined;
  if (modal && found.some((element) => holds(modal, element))) found = found.filter((element) => holds(modal, element));
  return found;
}

/** @param {{steps: Step[], within?: string}} request */
function locate({ steps, within }) {
  const found = locateAll(steps, within);
  return { count: found.length, first: found.length ? describe(found[0]) : undefined, mentions: found.slice(0, 8).map(inContext) };
}

/** Elements whose text or name has some words in it, to offer when a target matches nothing. @param {{text: string}} request */
function similar({ text }) {
  return searchHits(searchTest(text, '')).slice(0, 4).map(({ element }) => mention(controlFor(element)));
}

/** The element at a point or, in a frame, the frame and the point inside it. @param {{x: number, y: number}} point */
function locatePoint({ x, y }) {
  const hit = elementAt(x, y);
  if (!hit) throw new Failure('target_not_found', `The point ${x},${y} is outside the viewport, which is ${innerWidth} by ${innerHeight}.`, 'Scroll first, or use a ref.');
  if (!isFrame(hit)) return { element: describe(lineage(hit).find((outer) => CONTROL_ROLES.has(roleOf(controlOf(outer)))) ?? hit) };
  return { element: describe(hit), inner: pointInside(hit, x, y) };
}

function visibleFrames() {
  return watchedRoots().flatMap((root) => [...root.querySelectorAll('iframe,frame')])
    .filter((frame) => isVisible(frame) && frame.clientWidth > 1 && frame.clientHeight > 1);
}
