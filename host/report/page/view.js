// A run's view: its summary, its steps, and a stage that shows the chosen step or the live screen.

/** @typedef {(name: string) => Promise<string | undefined>} PictureSource gives a picture's address, if it is still kept */

/** A picture with its target marked. @param {Shot | undefined} shot @param {PictureSource} source */
async function markedPicture(shot, source) {
  const address = shot?.picture && await source(shot.picture);
  if (!shot || !address) {
    return el('p', 'blank', !shot ? 'There is no picture of this step.' : shot.picture ? 'This picture is no longer kept.' : 'A policy withholds pictures.');
  }
  const { target, width = 1, height = 1 } = shot;
  const image = Object.assign(el('img', ''), { src: address, alt: target ? 'The page, with the target marked' : 'The page' });
  const picture = el('div', 'picture', image);
  picture.style.setProperty('--shape', String(width / height));
  if (target) {
    const mark = el('div', target.width || target.height ? 'mark' : 'mark point');
    const share = (/** @type {number} */ part, /** @type {number} */ whole) => `${100 * part / whole}%`;
    Object.assign(mark.style, { left: share(target.x, width), top: share(target.y, height), width: share(target.width, width), height: share(target.height, height) });
    picture.append(mark);
  }
  // Swapping in a picture that is ready keeps the stage from flickering.
  await image.decode().catch(() => {});
  return picture;
}

/** Shows one entry's pictures and details. @param {PictureSource} source */
function entryStage(source) {
  const [name, sides, holder, details] = [el('div', 'named'), el('div', 'sides'), el('div', 'holder'), el('div', 'details')];
  /** @type {Entry | undefined} */
  let shown;
  let latest = 0;

  /** @param {Entry} entry @param {'before' | 'after'} side */
  async function turnTo(entry, side) {
    const mine = ++latest;
    for (const each of sides.children) each.ariaPressed = String(each.textContent.toLowerCase() === side);
    const picture = await markedPicture(entry[side], source);
    if (mine !== latest) return;
    fill(name, pageName(entry[side] ?? entry.page ?? {}));
    fill(holder, picture);
  }

  return {
    element: el('div', '', el('div', 'window', el('div', 'bar', name, sides), holder), details),
    /** @param {Entry} entry */
    show(entry) {
      if (entry === shown) return;
      shown = entry;
      const both = entry.before && entry.after;
      fill(sides, both && button('', () => turnTo(entry, 'before'), 'Before'), both && button('', () => turnTo(entry, 'after'), 'After'));
      fill(details, ...entryDetails(entry));
      turnTo(entry, entry.before ? 'before' : 'after');
    },
    /** @param {'before' | 'after'} side */
    turn(side) {
      if (shown?.[side]) turnTo(shown, side);
    },
  };
}

/** @param {Entry} entry */
const isChoosable = (entry) => entry.kind === 'action' || entry.kind === 'end';

/** @param {PictureSource} source */
function runView(source) {
  const [status, title, facts, outcome, spent] = [el('span', ''), el('h1', ''), el('p', 'facts'), el('div', 'outcome'), el('dl', 'figures')];
  /** For a page's own buttons, and for what it has to ask. */
  const [tools, notices] = [el('div', 'tools'), el('div', 'notices')];
  const [list, gap, footnote] = [el('ol', 'steps'), el('li', 'gap'), el('p', 'footnote')];
  const trail = el('div', 'trail', list, footnote);
  const [side, stage, past] = [el('div', 'side'), el('section', 'stage'), entryStage(source)];
  const backToLive = button('back', () => choose(0), 'Back to the live screen');
  const [drawStatus, drawTitle, drawFacts, drawOutcome] = [status, title, facts, outcome].map(redrawer);
  const narrow = matchMedia('(max-width: 860px)');
  list.ariaLabel = 'Steps';
  stage.ariaLabel = 'The page';
  status.role = 'status';

  /** @type {Map<number, {entry: Entry, item: HTMLElement, row: HTMLElement}>} */
  const rows = new Map();
  /** @type {HTMLElement | null} */
  let screen = null;
  /** The id of the entry that the reader chose, or 0 to follow the run. */
  let chosen = 0;

  const choosable = () => [...rows.values()].filter(({ entry }) => isChoosable(entry));

  function arrange() {
    const all = choosable();
    const lastAction = all.findLast(({ entry }) => entry.kind === 'action');
    const telling = lastAction?.entry.error ? lastAction : all.findLast(({ entry }) => entry.before || entry.after) ?? all.at(-1);
    const current = rows.get(chosen) ?? (screen ? undefined : telling);
    for (const each of all) {
      each.row.ariaCurrent = each === current ? 'step' : null;
      each.row.tabIndex = each === (current ?? all.at(-1)) ? 0 : -1;
    }
    if (current) past.show(current.entry);
    const parts = current ? [...(screen ? [backToLive] : []), past.element] : screen ? [screen] : [];
    if (parts.length !== stage.children.length || parts.some((part, index) => part !== stage.children[index])) fill(stage, ...parts);
    // On a phone, the picture opens under the row that was chosen.
    const home = narrow.matches && rows.has(chosen) && current ? current.item : side;
    if (stage.parentElement !== home) home.append(stage);
  }

  /** @param {number} id */
  function choose(id) {
    chosen = id;
    arrange();
    const row = rows.get(id)?.row;
    row?.focus({ preventScroll: true });
    (row ?? stage).scrollIntoView({ block: 'nearest' });
  }

  list.onkeydown = (event) => {
    const all = choosable();
    const at = all.findIndex(({ row }) => row === event.target);
    const next = { ArrowDown: all[at + 1], ArrowUp: all[at - 1], Home: all[0], End: all.at(-1) }[event.key];
    if (at < 0 || event.altKey || event.ctrlKey || event.metaKey) return;
    if (next) choose(next.entry.id);
    else if (event.key === 'ArrowLeft' || event.key === 'ArrowRight') past.turn(event.key === 'ArrowLeft' ? 'before' : 'after');
    else return;
    event.preventDefault();
  };
  narrow.onchange = arrange;

  /** @param {Entry} entry @param {Mend[]} mends */
  function drawRow(entry, mends) {
    let known = rows.get(entry.id);
    if (!known) {
      const row = isChoosable(entry) ? button('row', () => choose(entry.id)) : el('div', 'aside');
      const opensStep = entry.step && entry.step !== rows.get(entry.id - 1)?.entry.step;
      known = { entry, row, item: el('li', `${entry.kind} ${opensStep ? 'opens' : ''}`, el('span', 'number', opensStep && String(entry.step)), row) };
      row.style.setProperty('--level', String(Math.min(entry.level ?? 0, 4)));
      rows.set(entry.id, known);
      list.append(known.item);
    }
    known.entry = entry;
    fill(known.row, ...rowContent(entry, mends.some((mend) => mend.step === entry.step)));
  }

  return {
    element: el('article', 'run',
      el('header', '', el('div', 'topline', status, facts, tools), title, outcome, spent), notices,
      el('div', 'columns', side, trail)),
    tools,
    notices,
    /**
     * Takes in a view whose entries are those that have changed.
     * @param {View} view @param {{title: string, word: string, tone: string}} unfinished what to say where it has no task, and no outcome
     */
    update(view, unfinished) {
      const atEnd = trail.scrollHeight - trail.scrollTop - trail.clientHeight < 40;
      const mends = view.outcome?.mends ?? [];
      const retagged = [...rows.values()].map(({ entry }) => entry).filter((entry) => entry.error && mends.length);
      for (const entry of [...retagged, ...view.entries]) drawRow(entry, mends);
      const { omitted = 0, omittedAfter = 0 } = view;
      for (const [id, { item }] of rows) {
        if (id > omittedAfter && id <= omittedAfter + omitted && rows.delete(id)) item.remove();
      }
      if (omitted) rows.get(omittedAfter)?.item.after(fill(gap, `${omitted.toLocaleString('en')} more are not kept`));

      const name = view.task || unfinished.title;
      title.className = name.length > 140 ? 'long' : '';
      drawTitle(name, () => [name]);
      drawStatus([view.outcome, unfinished], () => [view.outcome ? outcomeBadge(view.outcome) : el('span', `badge ${unfinished.tone}`, unfinished.word)]);
      drawFacts([view.started, view.model], () => runFacts(view));
      drawOutcome([view.outcome], () => (view.outcome ? outcomeParts(view.outcome) : []));
      fill(spent, ...(view.usage.steps ? figures(view.usage, [...rows.values()].filter(({ entry }) => entry.kind === 'action' && !entry.level).length) : []));
      fill(footnote, view.thinking && !view.outcome ? 'The model is thinking…' : !rows.size && 'Nothing has been done.');
      arrange();
      if (atEnd && !chosen) requestAnimationFrame(() => { trail.scrollTop = trail.scrollHeight; });
    },
    /** Shows the live screen until a step is chosen, or stops for null. @param {HTMLElement | null} element */
    setScreen(element) {
      screen = element;
      trail.classList.toggle('growing', Boolean(screen));
      arrange();
    },
    follow: () => choose(0),
  };
}
