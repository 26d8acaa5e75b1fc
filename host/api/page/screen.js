// A session's moving screen, and taking it over.

/** @typedef {{image?: {data: string}, withheld?: boolean, width: number, height: number}} Frame */

/** @param {string} id the session's @param {() => void} changed @param {(problem: string) => void} complain */
function liveScreen(id, changed, complain) {
  const path = `sessions/${id}`;
  const image = Object.assign(el('img', ''), { alt: 'The live screen', draggable: false });
  const [picture, name, navigation, dialog] = [el('div', 'picture', image), el('div', 'named'), el('div', 'sides'), el('div', 'notices')];
  const holder = el('div', 'holder', el('p', 'blank', 'There is no page to show yet.'));
  const hint = el('p', 'hint quiet', 'Click and type on the screen; Esc leaves it. What you type is kept out of logs.');
  const [frame, badge] = [el('div', 'window'), el('span', 'tag busy', 'Live')];
  const toggle = button('button', () => (holding ? handBack() : takeOver()).catch((error) => complain(messageOf(error))).finally(draw));
  const drawName = redrawer(name);
  let viewport = { width: 1, height: 1 };
  let [holding, asking, closed] = [false, false, false];
  let watching = new AbortController();
  /** @type {SessionInfo} */
  let info = { id };

  const queue = actionQueue(async (action, args) => {
    try {
      const reply = await (await request('POST', `${path}/control/${action}`, { body: args })).json();
      complain('');
      showDialog(reply.page);
    } catch (error) {
      complain(messageOf(error));
      if (error instanceof Refusal) showDialog(error.body.page);
    }
  });
  const { sheet, keys } = handsOn(queue.add, () => viewport, () => toggle.focus());
  picture.append(sheet);
  fill(navigation, button('', () => queue.add('go-back'), 'Back'), button('', () => queue.add('reload'), 'Reload'));
  fill(frame, el('div', 'bar', badge, name, navigation), holder);

  /** A page's own dialog is in no picture. @param {PageState | undefined} page */
  function showDialog(page) {
    fill(dialog, page?.dialog && el('div', 'prompt', el('h2', '', 'The page says'), el('p', '', page.dialog.message), el('div', 'tools',
      button('button first', () => queue.add('dialog-accept'), 'OK'), button('button', () => queue.add('dialog-dismiss'), 'Cancel'))));
  }

  /** @param {Frame} shown */
  function show(shown) {
    if (!shown.image) return void fill(holder, el('p', 'blank', 'A policy withholds pictures.'));
    viewport = shown;
    image.src = `data:image/jpeg;base64,${shown.image.data}`;
    picture.style.setProperty('--shape', String(shown.width / shown.height));
    if (picture.parentElement !== holder) fill(holder, picture);
  }

  /** While it holds the browser, the stream is a lifeline: the server hands back when it ends. */
  function watch() {
    watching.abort();
    const { signal } = watching = new AbortController();
    if (closed) return;
    if (!holding) return void (document.hidden || keepFollowing(() => `${path}/screen`, signal, show));
    follow(`${path}/screen?holding`, signal, show).catch(() => {}).then(() => signal.aborted || letGo());
  }

  function letGo() {
    holding = false;
    watch();
    draw();
    changed();
  }

  async function takeOver() {
    if (asking) return;
    if (info.controlled) return handBack();
    asking = true;
    draw();
    try {
      await request('POST', `${path}/control`);
    } finally {
      asking = false;
    }
    holding = true;
    if (closed) return handBack();
    watch();
    draw();
    changed();
    keys.focus({ preventScroll: true });
    frame.parentElement?.scrollIntoView({ block: 'nearest' });
  }

  async function handBack() {
    await queue.finished();
    await request('DELETE', `${path}/control`);
    info = { ...info, controlled: false };
    letGo();
  }

  function draw() {
    sheet.hidden = hint.hidden = navigation.hidden = dialog.hidden = !holding;
    frame.classList.toggle('held', holding);
    toggle.classList.toggle('first', holding);
    badge.textContent = holding ? 'You have the browser' : info.controlled ? 'Taken over elsewhere' : 'Live';
    const label = asking ? 'Waiting for the step…' : holding || info.controlled ? 'Hand back' : 'Take over';
    if (toggle.textContent !== label) toggle.textContent = label;
    // A person's actions report no title, so the last one may be another page's.
    const page = { url: info.url, title: info.controlled ? '' : info.title };
    drawName(page, () => [pageName(page)]);
  }

  const onVisibility = () => holding || watch();
  document.addEventListener('visibilitychange', onVisibility);
  watch();
  draw();
  return {
    element: el('div', 'screen', dialog, frame, hint),
    toggle,
    isHeld: () => holding,
    handBack,
    /** @param {SessionInfo} now @param {boolean} heldBefore whether it was held here when that was asked for */
    update(now, heldBefore) {
      info = now;
      if (holding && heldBefore && !now.controlled) letGo();
      draw();
    },
    close() {
      closed = true;
      watching.abort();
      document.removeEventListener('visibilitychange', onVisibility);
    },
  };
}
