// Reports what a person does, while a flow is recorded. The reports go through a binding that
// exists only in this world, and only trusted input causes them, so a page cannot make any up.

/** @typedef {{steps: Step[], place?: string, point?: string}} Spot */

/** @param {{hint: string, variables: string[] | null}} purpose */
function watchPerson(purpose) {
  const world = /** @type {any} */ (globalThis);
  if (!/^(https?|about|blob|data):$/.test(location.protocol)) return;
  // A first observer watches from the document's start. The host's own, which knows of closed
  // shadow roots and secrets, takes over from it.
  const isFirst = !world[Symbol.for('bridle.person')];
  const seen = world[Symbol.for('bridle.person')] ??= {};

  /** @param {string} kind @param {object} [details] */
  const tell = (kind, details) => world.bridleReport(JSON.stringify({ kind, top: window === top, ...details }));

  /** The page may be gone by the time that the host could ask. @param {Element} element @returns {Spot} */
  function spotOf(element, exact = false) {
    const firstFree = nextRef;
    nextRef = 2 ** 40;
    labelIndex.clear();
    try {
      return { steps: lastingTarget({ ...purpose, ref: refOf(element), reading: false, exact })?.steps ?? [] };
    } finally {
      revokeRefs(2 ** 40);
      nextRef = firstFree;
    }
  }

  /** @param {string} action @param {Spot | null} target @param {object} [args] @param {object} [details] */
  function move(action, target, args = {}, details = {}) {
    tell('move', { action, target, args, framed: Boolean(target) && visibleFrames().length > 0, ...details });
  }

  /** A field keeps the target that it had before it was changed. @param {Element} field @returns {Spot} */
  function fieldSpot(field) {
    if (seen.field !== field) [seen.field, seen.fieldSpot] = [field, spotOf(field)];
    return seen.fieldSpot;
  }

  /** @param {Element} element */
  const isPicker = (element) => element instanceof HTMLSelectElement || (element instanceof HTMLInputElement && (VALUE_FORMATS.has(element.type) || element.type === 'range'));
  /** @param {Element | null} element */
  const fieldAround = (element) => (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement ? element : lineage(element).find(isEditingHost));

  /** @param {Event} event */
  function sourceOf(event) {
    const [source] = event.composedPath();
    if (!(source instanceof Element)) return null;
    if (!closedRoots.has(source)) return source;
    return event instanceof MouseEvent ? elementAt(event.clientX, event.clientY) : focusedElement();
  }

  /** What a person means by pressing on an element. @param {Element} hit */
  function meantBy(hit) {
    const around = lineage(hit).toArray();
    const control = around.find((outer) => outer instanceof HTMLLabelElement ? outer.control : CONTROL_ROLES.has(roleOf(outer)) && (roleOf(outer) !== 'listbox' || outer === hit));
    if (control instanceof HTMLLabelElement) return control.control && isVisible(control.control) && checkedState(control.control) !== undefined ? control.control : control;
    const drawn = hit.closest('svg') ?? hit;
    return control ?? (drawn.textContent.trim() ? undefined : around.findLast((outer) => boxOf(outer).height < 60 && getComputedStyle(outer).cursor === 'pointer')) ?? drawn;
  }

  /** @param {Element} element @param {MouseEvent} event @returns {Spot} */
  function spotAt(element, { clientX, clientY }) {
    if (element === document.body || element === document.documentElement) {
      return window === top ? { steps: [], point: `${Math.floor(clientX)},${Math.floor(clientY)}` } : { steps: [{ by: 'css', value: element.localName }] };
    }
    const box = boxOf(element);
    const role = roleOf(controlOf(element));
    if (role !== 'slider' && role !== 'canvas' && (box.height <= 60 || CONTROL_ROLES.has(role))) return spotOf(element);
    return { ...spotOf(element, true), place: `${Math.max(0, Math.floor(clientX - box.x))},${Math.max(0, Math.floor(clientY - box.y))}` };
  }

  /** @param {MouseEvent | KeyboardEvent} event */
  const modifiersOf = (event) => ['Control', 'Alt', 'Meta', 'Shift'].filter((key) => event.getModifierState(key));

  /** Reports a box that is about to change, and whether it is one. @param {Element} element */
  function toggled(element) {
    const box = controlOf(element);
    const role = roleOf(box);
    const isBox = ['checkbox', 'radio', 'switch'].includes(role) && checkedState(box) !== 'mixed';
    if (isBox) move(checkedState(box) && role !== 'radio' ? 'uncheck' : 'check', spotOf(element));
    return isBox;
  }

  /** @param {Element} field */
  function filled(field) {
    const value = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement ? field.value : textOf(field);
    move('fill', fieldSpot(field), { value }, { password: isPassword(field) });
  }

  /** Whether a key was the page's own shortcut is known only once the page has had it. */
  function settleKey() {
    const { event, counts } = seen.key ?? {};
    seen.key = null;
    if (event && (counts || event.defaultPrevented)) pressed(event);
  }

  /** @param {KeyboardEvent} event */
  function pressed(event) {
    const held = modifiersOf(event).filter((key) => key !== 'Shift' || event.key.length > 1 || event.ctrlKey || event.metaKey);
    if (/^[^ -~]$/u.test(event.key)) move('type', null, { value: event.key });
    else move('press', null, { key: [...held, event.key === ' ' ? 'Space' : event.key].join('+') });
  }

  /** @param {Event} event */
  function withhold(event) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  /** The page gets files only once the policies have allowed them. @param {Event} event @param {HTMLInputElement} input */
  function chosen(event, input) {
    if (seen.allowed === input) {
      if (event.type === 'change') seen.allowed = null;
      return;
    }
    withhold(event);
    input.addEventListener('change', seen.listener, true);
    if (!input.files?.length) return;
    seen.upload = { input, files: [...input.files] };
    input.value = '';
    const byChooser = seen.chooser === input || !input.isConnected;
    tell('files', { action: 'upload', target: byChooser ? null : spotOf(input), count: seen.upload.files.length });
    seen.chooser = null;
  }

  /** @param {DragEvent | ClipboardEvent} event @param {DataTransfer | null} data */
  function refuseFiles(event, data) {
    if (!data?.files.length || seen.press?.dragging) return;
    withhold(event);
    tell('warning', { text: 'Files that are dropped or pasted cannot be recorded, so the page did not get them. Use its file chooser.' });
  }

  /** @param {MouseEvent} event @param {Element} hit */
  function released(event, hit) {
    const { press } = seen;
    seen.press = null;
    if (!press || Math.hypot(event.clientX - press.x, event.clientY - press.y) < 10 || isEditable(press.element)) return;
    // What is dragged often lies under the pointer, above where it lands.
    const moved = Math.hypot(boxOf(press.element).x - press.box.x, boxOf(press.element).y - press.box.y) >= 10;
    const under = moved ? document.elementsFromPoint(event.clientX, event.clientY).find((each) => !holds(press.element, each)) ?? hit : hit;
    const to = meantBy(under);
    if (!press.dragging && !moved && getSelection()?.type === 'Range') tell('undo');
    else if (to !== press.element || press.spot.place) move('drag', press.spot, {}, { to: spotAt(to, event) });
  }

  /** @type {Record<string, (event: any, source: Element) => void>} */
  const handlers = {
    /** @param {PointerEvent} event */
    pointerdown(event, hit) {
      settleKey();
      // This click may be the one that makes a password field a plain one.
      for (const root of watchedRoots()) root.querySelectorAll('input[type=password]').forEach(isPassword);
      const element = meantBy(hit);
      const scrolls = hit.scrollHeight > hit.clientHeight || hit.scrollWidth > hit.clientWidth;
      const onScrollbar = scrolls && hit.clientWidth > 0 && (hit === document.documentElement
        ? event.clientX >= hit.clientWidth || event.clientY >= hit.clientHeight : event.offsetX >= hit.clientWidth || event.offsetY >= hit.clientHeight);
      const args = { button: [undefined, 'middle', 'right'][event.button], modifiers: modifiersOf(event).length ? modifiersOf(event) : undefined };
      seen.press = seen.field = null;
      if (event.button > 2 || onScrollbar || isDisabled(element) || isPicker(element) || element.closest('select')) return;
      if (!args.button && !args.modifiers && toggled(element)) return;
      seen.press = { element, spot: spotAt(element, event), box: boxOf(element), x: event.clientX, y: event.clientY };
      move('click', seen.press.spot, args, { focuses: isEditable(element) && roleOf(element) !== 'combobox' });
    },
    pointerup: released,
    pointercancel() {
      if (seen.press && !seen.press.dragging) tell('undo');
    },
    dragstart() {
      if (seen.press) seen.press.dragging = true;
    },
    dragend() {
      if (seen.press) tell('undo');
      seen.press = null;
    },
    drop(event, hit) {
      refuseFiles(event, event.dataTransfer);
      released(event, hit);
    },
    paste: (event) => refuseFiles(event, event.clipboardData),
    dblclick: () => tell('double'),

    /** @param {KeyboardEvent} event */
    keydown(event, source) {
      settleKey();
      const { key } = event;
      const isCharacter = [...key].length === 1;
      if (event.isComposing || !(isCharacter || /^(Enter|Tab|Escape|Backspace|Delete|Insert|Home|End|Page\w+|Arrow\w+|F\d\d?)$/.test(key))) return;
      const field = isEditable(source) || isPicker(source);
      const isChord = (event.ctrlKey || event.metaKey || event.altKey || /^F\d/.test(key)) && !event.getModifierState('AltGraph');
      if (key === ' ' && !field && toggled(source)) return;
      const leavesField = source instanceof HTMLInputElement && (key === 'Enter' || (/^Arrow(Up|Down)$/.test(key) && !isPicker(source) && source.type !== 'number'));
      // Any other element may be the host of a closed shadow root, with a field in it.
      const isPlain = !field && (source === document.body || source.matches(FOCUSABLE));
      if (key === 'Escape' || (key === 'Enter' && isChord) || (!isChord && (key === 'Tab' || leavesField || isPlain))) pressed(event);
      else if (!isPassword(source)) seen.key = { event, counts: !field && !isChord };
    },
    keyup: settleKey,

    // A script's execCommand causes a trusted input event, but not this one.
    beforeinput(event, source) {
      const field = fieldAround(source);
      seen.key = null;
      if (!field) return tell('warning', { text: 'Typing into a closed shadow root was not recorded. Type it again.' });
      if (field instanceof HTMLInputElement && event.inputType === 'insertLineBreak') return;
      fieldSpot(seen.typing = field);
      // An editor that cancels the event makes the change itself.
      setTimeout(() => {
        if (seen.typing === field && event.defaultPrevented) filled(field);
        if (seen.beforeInput === event) seen.typing = null;
      });
      seen.beforeInput = event;
    },
    input(event, source) {
      if (source instanceof HTMLInputElement && source.type === 'file') return chosen(event, source);
      if (source instanceof HTMLSelectElement) return move('select', fieldSpot(source), { value: [...source.selectedOptions].map((option) => fold(option.label)) });
      const field = fieldAround(source);
      if (field && isEditable(field) && (seen.typing === field || !(event instanceof InputEvent))) filled(field);
      seen.typing = null;
    },
    change(event, source) {
      if (source instanceof HTMLInputElement && source.type === 'file') chosen(event, source);
    },

    // The host gets ready for a frame, or a closed shadow root, before it is used.
    pointerover(event, source) {
      if (isFrame(source) || (!event.relatedTarget && window !== top) || source.localName.includes('-')) tell('look');
    },
    focusin(event, source) {
      if (!source.matches(FOCUSABLE) || (!event.relatedTarget && window !== top)) tell('look');
    },
  };

  /** @param {Event} event */
  seen.handle = (event) => {
    // All that a page gains by faking these is that a step is left out.
    if (event.type.startsWith('bridle:')) return tell(event.type.slice('bridle:'.length));
    // A file input's events are heard both at the window and at the input.
    if (!event.isTrusted || seen.event === event) return;
    seen.event = event;
    if (event.type === 'beforeunload') return settleKey();
    const source = sourceOf(event);
    if (source) handlers[event.type](event, source);
  };
  seen.listener ??= (/** @type {Event} */ event) => seen.handle(event);
  /** An input that is not in the document sends no events to the window. @param {Element} input */
  seen.onChooser = (input) => {
    seen.chooser = input;
    for (const type of ['input', 'change']) input.addEventListener(type, seen.listener, true);
  };
  if (!isFirst) return;
  const listen = () => {
    for (const type of [...Object.keys(handlers), 'beforeunload', 'bridle:travels', 'bridle:closes']) addEventListener(type, seen.listener, true);
  };
  listen();
  // document.open() removes every listener.
  new MutationObserver(listen).observe(document, { childList: true });
  tell('ready');
}

CALLS.watchPerson = watchPerson;
