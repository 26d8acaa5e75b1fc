// The live page: the lists of tasks and sessions, and the one that is being looked at.
{
  const [lists, main, offline] = [el('div', 'lists'), el('main', ''), el('p', 'note bad', 'The server cannot be reached. Trying again…')];
  const menu = el('details', '', el('summary', '', 'Tasks and sessions'), lists);
  const nav = el('nav', '', el('p', 'brand', 'bridle'), offline, menu);
  const wide = matchMedia('(min-width: 1200px)');
  const drawLists = redrawer(lists);
  const empty = el('div', 'welcome', el('h1', '', 'Nothing is running'), el('p', 'quiet', 'Tasks and sessions show here as they start. Send one with ', el('code', '', 'POST /v1/tasks'), '.'));

  const tokenField = Object.assign(el('input', ''), { type: 'password', ariaLabel: 'Token', required: true, pattern: '\\s*[ -~]+\\s*', autocomplete: 'off' });
  const tokenAdvice = el('p', 'quiet');
  const tokenForm = el('form', 'welcome', el('h1', '', 'This server needs its token'), tokenAdvice, el('div', 'tools', tokenField, el('button', 'button first', 'Open')));
  tokenForm.onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem('token', tokenField.value.trim());
    tokenField.value = '';
    refresh();
  };

  /** @type {ReturnType<typeof subjectAt> | undefined} */
  let subject;
  let [refreshing, stale, named] = [false, false, ''];

  /** @param {HTMLElement} element */
  const showInMain = (element) => element.parentElement === main || fill(main, element);

  /** @param {string | undefined} path */
  function turnTo(path) {
    if (path === subject?.path) return;
    subject?.close();
    subject = path ? subjectAt(path, refresh) : undefined;
  }

  /** What the address names or else, unless that would interrupt, what is newest. @param {TaskInfo[]} tasks @param {SessionInfo[]} sessions */
  function pathToShow(tasks, sessions) {
    const turned = named !== location.hash;
    named = location.hash;
    if (subject?.isHeld() && !turned) return subject.path;
    const paths = new Map(tasks.map((task) => [`tasks/${task.id}`, `tasks/${task.id}`]));
    for (const { id, task } of sessions) paths.set(`sessions/${id}`, task ? `tasks/${task}` : `sessions/${id}`);
    const running = tasks.filter((task) => task.status === 'running').map((task) => `tasks/${task.id}`);
    const shown = paths.get(subject?.path ?? '');
    return paths.get(location.hash.slice(1)) ?? (shown && running.includes(shown) ? shown : running[0] ?? shown ?? paths.values().next().value);
  }

  /** @param {string} path @param {string} name @param {{word: string, tone: string}} state @param {string} detail */
  function link(path, name, state, detail) {
    const anchor = el('a', '', el('span', 'call', name), el('span', 'about', el('span', `state ${state.tone}`, state.word), ` ${detail}`));
    return el('li', '', Object.assign(anchor, { href: `#${path}`, ariaCurrent: path === subject?.path ? 'page' : null, onclick: () => { menu.open = wide.matches; } }));
  }

  /** @param {TaskInfo[]} tasks @param {SessionInfo[]} sessions */
  function listAll(tasks, sessions) {
    const focused = lists.querySelector('a:focus')?.getAttribute('href');
    const group = (/** @type {string} */ name, /** @type {Child[]} */ items) => [el('h2', '', name), items.length ? el('ul', '', ...items) : el('p', 'quiet', 'None')];
    drawLists([tasks, sessions, subject?.path], () => [
      ...group('Sessions', sessions.map((session) => link(`sessions/${session.id}`, session.title || session.url || 'No page yet', stateOf(undefined, session), session.id))),
      ...group('Tasks', tasks.map((task) => link(`tasks/${task.id}`, task.task || 'A flow', stateOf(task, sessions.find((session) => session.task === task.id)),
        new Date(task.created).toLocaleTimeString(undefined, { timeStyle: 'short' })))),
    ]);
    [...lists.querySelectorAll('a')].find((anchor) => anchor.getAttribute('href') === focused)?.focus({ preventScroll: true });
    document.title = sessions.some((session) => session.prompts) ? 'Needs you · bridle' : 'bridle';
  }

  async function readAll() {
    if (!sessionStorage.getItem('token')) return askForToken('Open the address that bridle serve printed, or paste the token here.');
    const heldBefore = subject?.isHeld() ?? false;
    /** @type {[TaskInfo[], SessionInfo[]]} */
    const [tasks, sessions] = await Promise.all([read('tasks'), read('sessions')]);
    turnTo(pathToShow(tasks, sessions));
    const task = tasks.find(({ id }) => `tasks/${id}` === subject?.path);
    await subject?.refresh(task, sessions.find((session) => (task ? session.task === task.id : `sessions/${session.id}` === subject?.path)), heldBefore);
    listAll(tasks, sessions);
    showInMain(subject?.element ?? empty);
    menu.hidden = false;
  }

  /** @param {string} advice */
  function askForToken(advice) {
    turnTo(undefined);
    menu.hidden = true;
    if (tokenForm.parentElement !== main || sessionStorage.getItem('token')) fill(tokenAdvice, advice);
    sessionStorage.removeItem('token');
    showInMain(tokenForm);
  }

  /** Reads everything again, once at a time. */
  async function refresh() {
    stale = true;
    if (refreshing) return;
    for (refreshing = true; stale; await sleep(50)) {
      stale = false;
      try {
        await readAll();
        offline.hidden = true;
      } catch (error) {
        // Any other refusal is of something that has just closed.
        offline.hidden = error instanceof Refusal;
        if (error instanceof Refusal && error.status === 401) askForToken('That token is not this server’s. Open the address that bridle serve printed, or paste its token here.');
      }
    }
    refreshing = false;
  }

  /** The token leaves the address at once, so that it is in no bookmark or shared screen. */
  function readAddress() {
    if (location.hash.startsWith('#token=')) {
      sessionStorage.setItem('token', new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token') ?? '');
      history.replaceState(null, '', location.pathname);
    }
    refresh();
  }

  offline.hidden = true;
  offline.role = 'alert';
  menu.open = wide.matches;
  wide.onchange = () => { menu.open = wide.matches; };
  document.body.append(el('div', 'live', nav, main));
  addEventListener('hashchange', readAddress);
  setInterval(refresh, 1000);
  readAddress();
}
