// Turns a person's mouse and keyboard into actions, one at a time and in order.

/** Only these go by press. Text goes by type, whose value no log holds. */
const NAMED_KEYS = ['Enter', 'Tab', 'Escape', 'Backspace', 'Delete', 'Home', 'End', 'PageUp', 'PageDown', 'ArrowUp', 'ArrowDown', 'ArrowLeft', 'ArrowRight'];
/** How far the pointer must move, in CSS pixels, for a press to be a drag. */
const DRAG = 6;

/** @typedef {(action: string, args?: Record<string, any>) => void} Act */

/** Queues actions, and joins those of a kind that wait together. @param {(action: string, args: object) => Promise<void>} send */
function actionQueue(send) {
  /** @type {{action: string, args: Record<string, any>}[]} */
  const waiting = [];
  let sent = Promise.resolve();
  return {
    /** @type {Act} */
    add(action, args = {}) {
      const last = waiting.at(-1)?.action === action ? waiting[waiting.length - 1].args : undefined;
      if (last && action === 'type') last.value += args.value;
      else if (last && action === 'scroll') Object.assign(last, { dx: last.dx + args.dx, dy: last.dy + args.dy });
      else if (last && action === 'mousemove') Object.assign(last, args);
      else {
        waiting.push({ action, args });
        sent = sent.then(() => {
          const next = waiting.shift();
          return next && send(next.action, next.args);
        });
      }
    },
    finished: () => sent,
  };
}

/** A text area, so that pasting, input methods and phones' keyboards work. @param {Act} act @param {() => void} leave */
function keyboardOf(act, leave) {
  const keys = Object.assign(el('textarea', 'keys'), { ariaLabel: 'Keyboard of the browser', autocapitalize: 'off', autocomplete: 'off', spellcheck: false });
  const typeWhatCame = () => {
    if (keys.value) act('type', { value: keys.value });
    keys.value = '';
  };
  keys.addEventListener('input', (event) => /** @type {InputEvent} */ (event).isComposing || typeWhatCame());
  keys.addEventListener('compositionend', typeWhatCame);
  keys.onkeydown = (event) => {
    const selectsAll = event.key === 'a' && (event.ctrlKey || event.metaKey) && !event.altKey;
    if (event.isComposing || !(selectsAll || NAMED_KEYS.includes(event.key))) return;
    event.preventDefault();
    act('press', { key: [(event.ctrlKey || event.metaKey) && 'ControlOrMeta', event.altKey && 'Alt', event.shiftKey && 'Shift', event.key].filter(Boolean).join('+') });
    if (event.key === 'Escape') leave();
  };
  return keys;
}

/**
 * The sheet that lies over the screen while a person has it.
 * @param {Act} act @param {() => {width: number, height: number}} viewport @param {() => void} leave takes the focus away
 */
function handsOn(act, viewport, leave) {
  const keys = keyboardOf(act, leave);
  const sheet = el('div', 'hands', keys);
  /** @param {MouseEvent} event */
  const pointOf = (event) => {
    const [box, { width, height }] = [sheet.getBoundingClientRect(), viewport()];
    const within = (/** @type {number} */ share, /** @type {number} */ side) => Math.max(0, Math.min(Math.round(share * side), Math.floor(side) - 1));
    return { x: within((event.clientX - box.left) / box.width, width), y: within((event.clientY - box.top) / box.height, height) };
  };
  const asTarget = (/** @type {{x: number, y: number}} */ { x, y }) => `${x},${y}`;

  /** @type {{from: {x: number, y: number}, last: {x: number, y: number}, moved: boolean} | undefined} */
  let press;
  sheet.onmousedown = (event) => event.preventDefault(); // The keyboard keeps the focus.
  sheet.onpointerdown = (event) => {
    if (event.button !== 0) return;
    sheet.setPointerCapture(event.pointerId);
    // A finger that only scrolls should not raise a phone's keyboard.
    if (event.pointerType !== 'touch') keys.focus({ preventScroll: true });
    press = { from: pointOf(event), last: pointOf(event), moved: false };
  };
  sheet.onpointermove = (event) => {
    const at = pointOf(event);
    if (!press || (!press.moved && Math.hypot(at.x - press.from.x, at.y - press.from.y) < DRAG * viewport().width / sheet.clientWidth)) return;
    if (event.pointerType === 'touch') {
      act('scroll', { target: asTarget(press.from), dx: press.last.x - at.x, dy: press.last.y - at.y });
    } else {
      if (!press.moved) {
        act('mousemove', { ...press.from });
        act('mousedown');
      }
      act('mousemove', { ...at });
    }
    Object.assign(press, { last: at, moved: true });
  };
  sheet.onpointerup = sheet.onpointercancel = (event) => {
    if (press?.moved && event.pointerType !== 'touch') act('mouseup');
    if (press?.moved === false && event.type === 'pointerup') {
      act('click', { target: asTarget(press.from) });
      keys.focus({ preventScroll: true });
    }
    press = undefined;
  };
  sheet.addEventListener('wheel', (event) => {
    event.preventDefault();
    act('scroll', { target: asTarget(pointOf(event)), dx: event.deltaX, dy: event.deltaY });
  }, { passive: false });
  return { sheet, keys };
}
