// Finds a point at which the mouse really reaches an element, and checks that it did.

/** The element that the current action is on. It is held, so that it can be read back after the page drops it. @type {Element | null} */
let actedOn = null;
const SAMPLES = [[0.5, 0.5], [0.25, 0.5], [0.75, 0.5], [0.5, 0.2], [0.5, 0.8], [0.06, 0.5], [0.94, 0.5], [0.06, 0.1], [0.94, 0.9]];
/** @type {(ScrollLogicalPosition | null)[]} */
const ALIGNMENTS = [null, 'center', 'end', 'start'];

/** The labels on which a press does all that one on their input would. @param {Element} element @returns {Element[]} */
function labelsOf(element) {
  const toggled = element instanceof HTMLInputElement && ['checkbox', 'radio', 'file'].includes(element.type);
  return toggled ? labelsFor(element).filter(isVisible) : [];
}

/** The control that a press on a node would work, if it lies within an element. @param {Element} element @param {Element} hit */
function controlBetween(element, hit) {
  for (const step of lineage(hit)) {
    if (step === element) break;
    if (CONTROL_ROLES.has(roleOf(step)) || isFrame(step)) return step;
  }
  return null;
}

/** Whether a press that lands on `hit` acts on the element. @param {Element} element @param {Element | null} hit */
function reaches(element, hit) {
  if (!hit) return false;
  if (holds(element, hit) || labelsOf(element).some((label) => holds(label, hit) && !controlBetween(label, hit))) return true;
  if (VALUE_ROLES.has(roleOf(element)) && isDecoration(element, hit) && !lineage(hit).take(3).some((step) => CONTROL_ROLES.has(roleOf(step)) && !holds(step, element))) return true;
  // An icon or caption that lets presses through to its own button.
  return getComputedStyle(element).pointerEvents === 'none' && !CONTROL_ROLES.has(roleOf(element)) && holds(hit, element) && hit !== document.body && hit !== document.documentElement;
}

/** Whether what lies on a field is the field's own decoration, such as a floating label. @param {Element} field @param {Element | null} hit */
function isDecoration(field, hit) {
  const near = lineage(field).take(4).filter((outer) => outer !== document.body && outer !== document.documentElement).toArray();
  for (const step of lineage(hit)) {
    if (near.includes(step)) return true;
    if (getComputedStyle(step).position === 'fixed' || boxOf(step).height > 3 * Math.max(boxOf(field).height, 20) && boxOf(field).width > 2) return false;
  }
  return false;
}

/** @param {Element} element */
function pointsOn(element) {
  const boxes = [element, ...labelsOf(element)].flatMap((part) => [...part.getClientRects()]).filter((box) => box.width && box.height);
  if (!boxes.length) {
    const contents = document.createRange();
    contents.selectNodeContents(element);
    boxes.push(...contents.getClientRects());
  }
  return boxes.slice(0, 5).flatMap((box) => {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    return right > left && bottom > top ? SAMPLES.map(([x, y]) => ({ x: left + x * (right - left), y: top + y * (bottom - top) })) : [];
  });
}

/** @param {Element} element @param {Element | null} hit */
function unreachable(element, hit) {
  if (!hit || holds(hit, element)) {
    if (hit && (element.closest('[inert]') || getComputedStyle(element).pointerEvents === 'none')) {
      return new Failure('target_disabled', `${mention(element)} does not take the mouse.`, 'Close what is open over the page, or do what enables it.');
    }
    return new Failure('target_hidden', `${mention(element)} cannot be brought into view.`, 'Open the menu or panel that holds it.');
  }
  const layers = lineage(hit).filter((outer) => !holds(outer, element)).toArray();
  const cover = layers.findLast((outer) => /fixed|absolute|sticky/.test(getComputedStyle(outer).position)) ?? hit;
  return new Failure('target_covered', `${mention(element)} is covered by ${mention(cover)}.`, 'Close or answer what covers it, then try again.');
}

/** @param {Element} element */
function requireEnabled(element) {
  if (isDisabled(controlOf(element)) || element.closest('button:disabled')) {
    throw new Failure('target_disabled', `${mention(element)} is disabled.`, 'Do what enables it first, such as filling in required fields.');
  }
}

/**
 * Scrolls an element into view, if need be, and returns a point that reaches it.
 * @param {Element} element @param {boolean} [forKeys] whether it will get keys, so that its own decoration is no obstacle
 * @param {typeof ALIGNMENTS} [alignments] the places to scroll it to, where null is where it is
 */
function reach(element, forKeys = false, alignments = ALIGNMENTS) {
  if (!isVisible(element) && !labelsOf(element).length) {
    throw new Failure('target_hidden', `${mention(element)} is not visible.`, 'Open or hover over what holds it, or choose a visible element.');
  }
  /** @type {Element | null} */
  let obstacle = null;
  for (const block of alignments) {
    if (block) (isVisible(element) ? element : labelsOf(element)[0]).scrollIntoView({ block, inline: block === 'center' ? 'nearest' : 'center', behavior: 'instant' });
    let onInnerControl = null;
    for (const point of pointsOn(element)) {
      const hit = elementAt(point.x, point.y);
      if (!hit || !(reaches(element, hit) || (forKeys && isDecoration(element, hit)))) obstacle ??= hit;
      // The middle of a row may be its Delete button.
      else if (!forKeys && holds(element, hit) && controlBetween(element, hit)) onInnerControl ??= point;
      else return { ...point, scrolled: block !== null };
    }
    if (onInnerControl) return { ...onInnerControl, scrolled: block !== null };
    if (!block) obstacle = obstacle && holds(obstacle, element) ? null : obstacle;
  }
  throw unreachable(element, obstacle);
}

/** @param {Element} frame */
function frameOrigin(frame) {
  const box = boxOf(frame);
  const style = getComputedStyle(frame);
  const scale = box.width / /** @type {HTMLElement} */ (frame).offsetWidth || 1;
  return { left: box.left + (frame.clientLeft + parseFloat(style.paddingLeft)) * scale, top: box.top + (frame.clientTop + parseFloat(style.paddingTop)) * scale, scale };
}

/** @param {Element} frame @param {number} x @param {number} y */
function pointInside(frame, x, y) {
  const { left, top, scale } = frameOrigin(frame);
  return { x: (x - left) / scale, y: (y - top) / scale };
}

/** Turns a point inside a frame into one in this document that reaches the frame. @param {{ref: string, x: number, y: number}} request */
function aimThrough({ ref, x, y }) {
  const frame = elementOf(ref);
  /** @type {Element | null} */
  let obstacle = null;
  for (const place of [null, 0.5, 0.9, 0.1]) {
    const pointNow = () => {
      const { left, top, scale } = frameOrigin(frame);
      return { x: left + x * scale, y: top + y * scale };
    };
    if (place) {
      frame.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
      for (const outer of lineage(drawnParent(frame))) {
        const { top, height } = outer === document.scrollingElement ? { top: 0, height: innerHeight } : boxOf(outer);
        outer.scrollBy({ top: pointNow().y - top - place * height, behavior: 'instant' });
      }
    }
    const point = pointNow();
    const hit = elementAt(point.x, point.y);
    if (hit === frame) return { ...point, scrolled: place !== null };
    obstacle ??= hit;
  }
  throw unreachable(frame, obstacle);
}

/**
 * The page can move between aiming and pressing. The guard swallows a press that would land
 * on anything else.
 * @type {{element: Element, arrived: boolean, missed: Element | null, pressedAt: DOMRect | null, slipped: boolean} | null}
 */
let guard = null;
const GUARDED_EVENTS = ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'];

/** @param {Event} event */
function guardPress(event) {
  if (!guard || !event.isTrusted || !(event instanceof MouseEvent)) return;
  const landsOn = () => elementAt(event.clientX, event.clientY);
  if (!guard.arrived) {
    guard.arrived = true;
    guard.pressedAt = boxOf(guard.element);
    if (!reaches(guard.element, landsOn())) guard.missed = landsOn() ?? document.documentElement;
  } else if (event.type === 'pointerup' && event.detail < 2 && guard.pressedAt && guard.element.checkVisibility()) {
    const box = boxOf(guard.element);
    guard.slipped = (box.x !== guard.pressedAt.x || box.y !== guard.pressedAt.y) && !reaches(guard.element, landsOn());
    guard.pressedAt = null;
  }
  if (guard.missed) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/** A frame that may not run scripts calls none of our listeners either. */
function listenersWork() {
  let called = false;
  addEventListener('bridle:test', () => { called = true; }, { once: true });
  dispatchEvent(new Event('bridle:test'));
  return called;
}

/** @param {{ref: string, press: boolean, effects?: boolean, inPlace?: boolean}} request */
function aim({ ref, press, effects, inPlace }) {
  const element = actedOn = elementOf(ref);
  if (press) requireEnabled(element);
  const point = reach(element, false, inPlace ? [null] : ALIGNMENTS);
  guard = press && !isFrame(element) && listenersWork() ? { element, arrived: false, missed: null, pressedAt: null, slipped: false } : null;
  for (const type of GUARDED_EVENTS) addEventListener(type, guardPress, true);
  return { ...point, effects: effects ? pressEffects(point, inPlace ? element : undefined) : undefined };
}

/** For a target that was a point, which needs no aiming. @param {{ref: string, press: boolean}} request */
function aimAtPoint({ ref, press }) {
  actedOn = elementOf(ref);
  guard = null;
  if (press) requireEnabled(actedOn);
}

/** Ends the guard, and fails if the press did not reach its element. */
function checkPress() {
  const ended = guard;
  guard = null;
  if (ended?.missed) throw unreachable(ended.element, ended.missed);
  if (ended?.slipped) throw new Failure('action_failed', `${mention(ended.element)} moved between the press and the release, so it got no click.`, 'Look at what changed, and click again.');
  if (ended && !ended.arrived) throw new Failure('action_failed', `The press did not arrive at ${mention(ended.element)}.`, 'Look at what changed, and click again.');
}

/** Scrolls what a wheel over the element would. Without one, that is the page or its main panel. @param {{ref?: string}} request */
function aimWheel({ ref }) {
  if (ref) return reach(elementOf(ref), true);
  const page = document.scrollingElement;
  const open = [...overlays()].at(-1);
  const { offsetLeft, offsetTop, width, height } = /** @type {VisualViewport} */ (visualViewport);
  const points = [[0.5, 0.5], [0.99, 0.5], [0.01, 0.5], [0.75, 0.25], [0.5, 0.02]].map(([x, y]) => ({ x: offsetLeft + x * width, y: offsetTop + y * height, scrolled: false }));
  if (open || !page || page.scrollHeight <= innerHeight) return points[0];
  // A wheel over a list, map or frame would move that and not the page.
  return points.find(({ x, y }) => !lineage(elementAt(x, y)).some((outer) =>
    isFrame(outer) || outer.localName === 'canvas' || isScrollable(outer, getComputedStyle(outer)))) ?? points[0];
}

/** The offsets of all that a wheel at a point could move, and the frame there, if any. @param {{x: number, y: number}} point */
function scrollOffsets({ x, y }) {
  const hit = elementAt(x, y);
  // A phone first pans what it shows within the viewport.
  const panned = window === top ? `${visualViewport?.offsetLeft},${visualViewport?.offsetTop};` : '';
  const offsets = panned + lineage(hit).map((outer) => `${outer.scrollLeft},${outer.scrollTop};`).filter((offset) => offset !== '0,0;').toArray().join('');
  return hit && isFrame(hit) ? { offsets, frame: refOf(hit), inner: pointInside(hit, x, y) } : { offsets };
}
