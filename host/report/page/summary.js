// Draws the head of a run: its task, its outcome and what it spent.

/** @type {Record<string, string>} */
const STOP_WORDS = {
  cancelled: 'Cancelled', denied: 'Denied by policy', timeout: 'Out of time', max_steps: 'Out of steps', max_tokens: 'Out of tokens', circles: 'Went in circles',
};

/** @param {Outcome} outcome */
function outcomeBadge({ success, stopReason }) {
  if (success) return el('span', 'badge good', 'Succeeded');
  return el('span', `badge ${stopReason === 'cancelled' ? '' : 'bad'}`, STOP_WORDS[stopReason] ?? 'Failed');
}

/** @param {Mend} mend */
function mendNote({ step, line, reason, was, now }) {
  return el('div', 'note warn',
    el('p', '', el('b', '', `Mended step ${step}, at line ${line}.`), ` ${reason}`),
    listing(el('span', 'removed', `- ${was}\n`), ...(now ?? []).map((each) => el('span', 'added', `+ ${each}\n`))));
}

/** @param {Outcome} outcome @returns {Child[]} */
function outcomeParts({ message, error, output, files, mends }) {
  return [
    message !== error?.message && message && el('p', 'answer', message),
    error && error.type !== 'cancelled' && failureNote(error),
    output && listing(output),
    ...(files ?? []).map((file) => el('p', 'quiet', 'Saved ', el('code', '', file))),
    ...(mends ?? []).map(mendNote),
  ];
}

/** @param {string} name @param {string} value @param {Child} [detail] */
function figure(name, value, detail) {
  return el('div', '', el('dt', '', name), el('dd', '', value, detail && el('small', '', ' ', detail)));
}

/** @param {Usage} usage @param {number} actions @returns {Child[]} */
function figures({ steps, elapsedMs, modelMs, modelCalls, inputTokens, cachedInputTokens, outputTokens }, actions) {
  const number = (/** @type {number} */ count) => count.toLocaleString('en');
  return [
    figure('Time', duration(elapsedMs), modelCalls && `${duration(modelMs)} in the model`),
    figure('Steps', number(steps), counted(actions, 'action')),
    figure('Tokens', number(inputTokens + outputTokens), modelCalls
      ? `${number(inputTokens)} in${cachedInputTokens ? ` (${number(cachedInputTokens)} cached)` : ''}, ${number(outputTokens)} out` : 'no model asked'),
  ];
}

/** The facts of a run that do not change. @param {View} view */
function runFacts({ started, model, replay, startUrl, variables, condition }) {
  return [
    started && new Date(started).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' }),
    replay && 'Replay of a flow', model, startUrl, variables && `Variables: ${variables.join(', ')}`, condition && `Condition: ${condition}`,
  ].flatMap((fact) => (fact ? [el('span', '', fact)] : []));
}
