// Starts chains at input, and answers the observer. DOM events are the one thing that
// passes between the page's world and the observer's.

for (const type of ['pointerdown', 'pointerup', 'pointermove', 'keydown', 'keyup', 'beforeinput', 'wheel', 'drop']) {
  listen.call(window, type, (event) => { if (event.isTrusted) enterNewChain(); }, { capture: true, passive: true });
}
listen.call(window, 'load', () => { enterNewChain().loading = true; }, true);
listen.call(window, 'bridle:act', () => { enterNewChain(); });

// What follows a dialog is the doing of whoever answered it.
for (const name of ['alert', 'confirm', 'prompt']) {
  wrap(window, name, (native, self, args) => {
    const answer = Reflect.apply(native, self, args);
    enterNewChain();
    return answer;
  });
}

listen.call(window, 'bridle:ask', (event) => {
  /** @type {{since: number, render: boolean, mutated: boolean}} */
  const { since, render, mutated } = JSON.parse(/** @type {CustomEvent<string>} */ (event).detail);
  // A change to the page may bring something into the view of an observer that it already has.
  if (render || (mutated && watchesLayout)) {
    enterNewChain();
    beginFrame();
  }
  const labels = pendingLabels(since);
  // After an input that draws nothing, Chromium may start no idle period until its next frame.
  if (labels.includes(IDLE_CALLBACK)) nativeFrame(() => {});
  const detail = JSON.stringify(labels.slice(0, 20));
  dispatchEvent(new CustomEvent('bridle:answer', { detail }));
});
