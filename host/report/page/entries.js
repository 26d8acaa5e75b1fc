// Draws one entry: its row in the list of steps, and the details under its picture.

/** Arguments that read well without their names. */
const UNNAMED = ['target', 'value', 'url', 'key', 'text', 'description', 'goal', 'question', 'assertion', 'demand'];
/** @type {Record<string, string>} */
const CHANGE_TONES = { 'New:': 'added', 'Changed:': 'changed', 'Moved:': 'changed', 'Removed:': 'removed', 'Now in view:': '' };
/** How many characters of a model's words show before they are unfolded. */
const FOLD = 360;

/** @param {Entry} entry @returns {Child[]} */
function callWords({ kind, action, args }) {
  if (kind === 'end') return ['The page at the end'];
  const shown = action === 'done' ? [] : args ?? [];
  return [el('b', '', action), ...shown.flatMap(({ name, value, role }) => [
    ' ', !UNNAMED.includes(name) && el('span', 'quiet', `${name} `),
    role ? el('span', '', el('span', 'quiet', role), value && ` ${value}`) : el('code', '', value),
  ])];
}

/** @param {Entry} entry @returns {Child[]} */
function thought({ text = '', error, elapsedMs, tokens }) {
  const words = el('p', 'words', text.length > FOLD ? `${text.slice(0, FOLD)}… ` : text);
  if (text.length > FOLD) words.append(button('link', () => fill(words, text), 'Read it all'));
  return [text && words, error && el('p', 'words wrong', error.message), el('p', 'cost', ['Model', duration(elapsedMs), tokens && counted(tokens, 'token')].filter(Boolean).join(' · '))];
}

/** @param {Decision} decision */
function verdict({ verdict: given, approved, policy, reason, action, question, subject }) {
  const word = approved ? 'Approved' : given === 'ask' ? 'Not approved' : 'Denied';
  return el('div', `note ${approved ? 'warn' : 'bad'}`,
    el('p', '', el('b', '', word), ` ${action || question} `, subject && el('code', '', subject)),
    el('p', 'quiet', reason && `${reason} `, `Policy: ${policy}`));
}

/** What a row holds. @param {Entry} entry @param {boolean} mended @returns {Child[]} */
function rowContent(entry, mended) {
  if (entry.kind === 'thought') return thought(entry);
  if (entry.decision) return [verdict(entry.decision)];
  if (entry.kind === 'person') return [el('div', 'note', el('p', '', el('b', '', 'A person used the browser.'), ' What they typed is not kept.'))];
  const blocked = entry.page?.blocked?.length;
  return [
    el('span', 'call', ...callWords(entry)), ' ',
    entry.error && el('span', `tag ${mended ? 'warn' : 'bad'}`, mended ? 'mended' : entry.error.type === 'denied' ? 'denied' : 'failed'),
    blocked && el('span', 'tag warn', `${blocked} blocked`), ' ',
    entry.kind === 'action' && el('span', 'time', entry.running ? 'running' : duration(entry.elapsedMs)),
  ];
}

/** @param {string} changes */
function changeLines(changes) {
  let tone = '';
  return changes.split('\n').map((line) => {
    if (!Object.hasOwn(CHANGE_TONES, line)) return el('span', tone, `${line}\n`);
    tone = CHANGE_TONES[line];
    return el('span', 'heading', `${line}\n`);
  });
}

/** @param {PageState} page @returns {Child[]} */
function pageNews(page) {
  /** @type {[string, string, string[] | undefined][]} */
  const groups = [
    ['warn', 'Blocked', page.blocked], ['warn', 'Warning', page.warnings], ['', 'Dialog', page.dialog && [`${page.dialog.type}: ${page.dialog.message}`]],
    ['', 'File chooser', page.fileChooser ? ['open'] : []], ['', 'Downloaded', page.downloads], ['', 'Came and went', page.passing], ['', 'Still pending', page.pending],
    ['', 'Tabs', page.tabs && [page.tabs.map((tab) => `${tab.title || tab.url}${tab.current ? ' (current)' : ''}`).join(' · ')]],
  ];
  return [
    ...groups.flatMap(([tone, label, lines = []]) => lines.map((line) => el('div', `note ${tone}`, el('p', '', el('b', '', label), ` ${line}`)))),
    page.changes && el('h3', '', 'What changed'),
    page.changes && (page.changes.includes('\n') ? listing(...changeLines(page.changes)) : el('p', 'quiet', page.changes)),
    page.snapshot && el('details', '', el('summary', '', page.navigated ? 'The new page, as a model reads it' : 'The page, as a model reads it'), listing(page.snapshot)),
  ];
}

/** @param {Entry} entry @returns {Child[]} */
function entryDetails({ text, error, page, args }) {
  return [
    error && failureNote(error),
    text && (text.includes('\n') ? listing(text) : el('p', 'result', text)),
    ...(page ? pageNews(page) : []),
    args && el('details', '', el('summary', '', 'Arguments'), listing(args.map(({ name, role, value }) => `${name}: ${role ? `${role} "${value}"` : value}`).join('\n'))),
  ];
}
