// The task or session that is being looked at: its view, its screen, and what it asks.

/** @typedef {{id: string, approval?: boolean, text: string, choices?: string[]}} Prompt */

/** @param {Prompt} prompt @param {(accepted: boolean, text?: string) => void} answer */
function promptCard({ approval, text, choices }, answer) {
  const field = Object.assign(el('input', ''), { ariaLabel: 'Your answer', autocomplete: 'off' });
  const offers = approval ? [button('button first', () => answer(true), 'Approve')]
    : choices?.map((choice) => button('button', () => answer(true, choice), choice)) ?? [field, el('button', 'button first', 'Send')];
  const card = el('form', 'prompt', el('h2', '', approval ? 'Approval needed' : 'A question for you'), el('p', '', text),
    el('div', 'tools', ...offers, button('button', () => answer(false), 'Decline')));
  card.onsubmit = (event) => {
    event.preventDefault();
    answer(true, field.value);
  };
  return card;
}

/** @param {string} path such as tasks/ID @param {() => void} changed asks for everything to be read again */
function subjectAt(path, changed) {
  /** Addresses of pictures, which hold memory until they are revoked. @type {Map<string, string>} */
  const pictures = new Map();
  const run = runView(async (name) => {
    const blob = !pictures.has(name) && await request('GET', `${path}/pictures/${name}`).then((response) => response.blob(), () => undefined);
    if (blob) pictures.set(name, URL.createObjectURL(blob));
    for (const [old, address] of [...pictures].slice(0, -40)) {
      URL.revokeObjectURL(address);
      pictures.delete(old);
    }
    return pictures.get(name);
  });
  const [problem, asked] = [el('div', 'note bad'), el('div', '')];
  const drawAsked = redrawer(asked);
  /** @param {string} text */
  const complain = (text) => { fill(problem, text).hidden = !text; };
  /** @param {() => Promise<unknown>} work */
  const attempt = (work) => work().then(() => complain(''), (error) => complain(messageOf(error))).then(changed);
  complain('');
  problem.role = asked.role = 'alert';
  run.notices.append(problem, asked);

  const stop = button('button stop', () => attempt(() => request('POST', `${path}/cancel`)), 'Stop');
  const save = button('button', () => attempt(async () => {
    const href = URL.createObjectURL(await (await request('GET', `${path}/report`)).blob());
    Object.assign(el('a', ''), { href, download: `bridle-${path.split('/')[1]}.html` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }), 'Save the report');
  run.tools.append(stop, save);

  /** @type {ReturnType<typeof liveScreen> | undefined} */
  let screen;
  let following = new AbortController();
  let revision = 0;
  let closed = false;

  /** While this page follows a session's events, its approvals wait for an answer. @param {string} id */
  function attach(id) {
    screen = liveScreen(id, changed, complain);
    screen.toggle.addEventListener('click', run.follow);
    run.tools.prepend(screen.toggle);
    run.setScreen(screen.element);
    following = new AbortController();
    let last = 0;
    keepFollowing(() => `sessions/${id}/events?approver&after=${last}`, following.signal, (event) => {
      last = event.id;
      changed();
    });
  }

  function detach() {
    following.abort();
    screen?.close();
    screen?.toggle.remove();
    screen = undefined;
    run.setScreen(null);
  }

  /** @param {string} session @param {Prompt} prompt */
  const cardFor = (session, prompt) => promptCard(prompt, (accepted, text) => attempt(async () => {
    await request('POST', `sessions/${session}/prompts/${prompt.id}`, { body: { accepted, text } });
    if (!prompt.approval && screen?.isHeld()) await screen.handBack();
  }));

  return {
    path,
    element: run.element,
    isHeld: () => screen?.isHeld() ?? false,
    /** @param {TaskInfo | undefined} task @param {SessionInfo | undefined} session set while it is open, and the subject has it @param {boolean} heldBefore */
    async refresh(task, session, heldBefore) {
      /** @type {[View, Prompt[]]} */
      const [view, prompts] = await Promise.all([read(`${path}/view?after=${revision}`), session?.prompts ? read(`sessions/${session.id}/prompts`) : []]);
      if (closed) return;
      if (session && !screen) attach(session.id);
      if (!session && screen) detach();
      if (session) screen?.update(session, heldBefore);
      revision = view.revision;
      stop.hidden = !task || !isUnfinished(task);
      save.hidden = !task || isUnfinished(task);
      if (task?.status === 'running' && view.started && !view.outcome) view.usage.elapsedMs = Math.max(view.usage.elapsedMs, Date.now() - Date.parse(view.started));
      run.update(view, { title: task ? task.task || 'A flow' : `Session ${session?.id}`, ...stateOf(task, session) });
      drawAsked(prompts, () => (session ? prompts.map((prompt) => cardFor(session.id, prompt)) : []));
    },
    close() {
      closed = true;
      detach();
      for (const address of pictures.values()) URL.revokeObjectURL(address);
    },
  };
}

/** @param {TaskInfo} task */
function isUnfinished({ status }) {
  return status === 'waiting' || status === 'running';
}

/** @param {TaskInfo | undefined} task @param {SessionInfo | undefined} session */
function stateOf(task, session) {
  if (session?.prompts) return { word: 'Needs you', tone: 'warn' };
  if (session?.controlled) return { word: 'Paused', tone: 'warn' };
  if (!task) return session?.task ? { word: 'Running a task', tone: 'busy' } : { word: 'Open', tone: '' };
  return { word: task.status[0].toUpperCase() + task.status.slice(1), tone: { running: 'busy', succeeded: 'good', failed: 'bad' }[task.status] ?? '' };
}
