// An exported test ends with those of these functions that it needs. They hold no blank lines,
// and each calls only those below it.

// Keeps track of the current tab, which is the one that was opened or selected last, and of dialogs.
export async function watchTabs(first) {
  const context = first.context();
  const visited = [first];
  const requests = new Set();
  const answers = [];
  let [expectedTabs, busyUntil, answered, awaited] = [0, 0, 0, 0];
  const busyFor = (ms) => { busyUntil = Math.max(busyUntil, Date.now() + ms + 100); };
  const current = () => visited.findLast((tab) => !tab.isClosed());
  const tabAt = async (index) => {
    await expect.poll(() => context.pages().length, `Tab ${index} is open`).toBeGreaterThan(index);
    return context.pages()[index];
  };
  context.on('page', (tab) => { visited.push(tab); expectedTabs = Math.max(0, expectedTabs - 1); });
  context.on('request', (request) => ['document', 'script', 'fetch', 'xhr'].includes(request.resourceType()) && requests.add(request));
  for (const event of ['requestfinished', 'requestfailed']) context.on(event, (request) => requests.delete(request) && busyFor(0));
  context.on('dialog', async (dialog) => {
    const answer = answers.shift();
    expect.soft(answer, `A step answers the dialog "${dialog.message()}"`).toBeDefined();
    await (answer ? answer(dialog) : dialog.dismiss());
    answered++;
  });
  await context.exposeFunction('flowOpensTab', () => { expectedTabs++; });
  await context.exposeFunction('flowSetsTimer', busyFor);
  await context.addInitScript(() => {
    const { open, setTimeout, flowOpensTab, flowSetsTimer } = window;
    window.open = (url, target, features) => {
      if (!/^_(self|top|parent)$/.test(target)) flowOpensTab();
      return open(url, target, features);
    };
    window.setTimeout = (callback, ms, ...rest) => {
      if (window.event instanceof UIEvent && ms <= 1000) flowSetsTimer(Number(ms));
      return setTimeout(callback, ms, ...rest);
    };
    addEventListener('submit', (event) => !event.defaultPrevented && event.target.target === '_blank' && flowOpensTab());
    addEventListener('click', (event) => {
      const link = event.composedPath().find((node) => node.matches?.('a[href]'));
      if (link && !event.defaultPrevented && (link.target === '_blank' || event.ctrlKey || event.metaKey)) flowOpensTab();
    });
  });
  return {
    // Waits up to five seconds for what an action sets off, and returns the tab that is current then.
    async after(action) {
      const before = current();
      await action.catch((error) => {
        // An action may close its own tab. One that was still waiting for its target has not been done.
        const wasDone = /performing \w+ action/.test(error.message) || !/waiting for|waitForTimeout/.test(error.message);
        if (!before.isClosed() || !/has been closed/.test(error.message) || !wasDone) throw error;
      });
      busyFor(0);
      for (const end = Date.now() + 5000; (requests.size || expectedTabs || Date.now() < busyUntil) && Date.now() < end;) {
        await new Promise((resolve) => setTimeout(resolve, 20));
      }
      requests.clear();
      expectedTabs = 0;
      return current() ?? context.newPage();
    },
    async open(url) { await (await context.newPage()).goto(url ?? 'about:blank'); },
    async select(index) { visited.push(await tabAt(index)); },
    async close(index) { await (index === undefined ? current() : await tabAt(index)).close(); },
    onDialog: (answer) => answers.push(answer),
    async dialogAnswered() { await expect.poll(() => answered, 'A dialog opens').toBeGreaterThan(awaited++); },
  };
}

// Chooses by label or value in a <select>, or in a dropdown that the page has built itself.
export async function choose(control, ...values) {
  const native = await control.evaluate((element) => element.localName === 'select');
  for (const [index, value] of values.entries()) {
    if (native) {
      const [labelled] = await control.locator('option', { hasText: whole(value) }).all();
      values[index] = labelled ? { index: await labelled.evaluate((option) => option.index) } : value;
      continue;
    }
    const page = control.page();
    const option = find(prefer(page.getByRole('option', { name: whole(value) }).and(page.locator(':not(option)')).visible(),
      byText(page, value).and(page.locator('[role=option], [role=option] *, [role^=menuitem], li, li *'))));
    // Once it is open, the control may have another name, or be hidden from roles.
    const element = await control.elementHandle();
    if (!(await option.count()) && await element.getAttribute('aria-expanded') !== 'true') await element.click();
    if (!(await option.count()) && await element.evaluate((field) => field.matches(':read-write'))) await element.fill(value);
    await option.click();
  }
  if (native) await control.selectOption(values);
}

// Goes through the label where the page hides the box behind it.
export async function setChecked(box, checked) {
  const shown = await box.evaluateHandle((element) => element.labels?.[0]?.checkVisibility() &&
    (element.offsetWidth < 4 || getComputedStyle(element).opacity === '0') ? element.labels[0] : element);
  await shown.asElement().setChecked(checked);
}

export async function slide(slider, value) {
  if (await slider.evaluate((element) => element.localName === 'input')) return slider.fill(value);
  const gap = async () => Number(value) - Number(await slider.getAttribute('aria-valuenow'));
  const direction = Math.sign(await gap());
  for (let presses = 0; presses < 2000 && direction * await gap() > 0; presses++) await slider.press(direction > 0 ? 'ArrowRight' : 'ArrowLeft');
  expect(await gap(), 'The slider is at its value').toBe(0);
}

// Gives files to an input, or to the chooser that a click opens.
export async function upload(target, paths) {
  if (await target.evaluate((element) => (element.control ?? element).type === 'file')) return target.setInputFiles(paths);
  const [chooser] = await Promise.all([target.page().waitForEvent('filechooser'), target.click()]);
  await chooser.setFiles(paths);
}

export async function focusAtEnd(target) {
  await target.evaluate((element) => {
    if (element.matches(':focus-within')) return;
    element.focus();
    if (element.matches(':read-write')) getSelection().modify('move', 'forward', 'documentboundary');
  });
  await expect(target.locator(':scope:focus-within'), 'The target has the focus').toHaveCount(1);
}

// Each end is a place in an element, the middle of one, or a point of the viewport.
export async function dragBetween(page, ...ends) {
  for (const [index, { element, at }] of ends.entries()) {
    await element?.scrollIntoViewIfNeeded();
    const box = element ? await element.boundingBox() : { x: 0, y: 0 };
    await page.mouse.move(box.x + (at?.x ?? box.width / 2), box.y + (at?.y ?? box.height / 2), { steps: index ? 10 : 1 });
    await (index ? page.mouse.up() : page.mouse.down());
  }
}

// Makes a function for the page of an expression, a function or a function's body. Nothing runs here.
export function script(code) {
  const compile = (form) => new Function('element', `return (async () => ${form})().then(async (value) => {
    if (typeof value === 'function') await value(element);
  })`);
  try {
    return compile(`(${code.replace(/[;\s]+$/, '')}\n)`);
  } catch {
    return compile(`{${code}\n}`);
  }
}

export async function expectText(where, text) {
  await expect(async () => expect(await textOf(where)).toContain(text.trim().replace(/\s+/g, ' '))).toPass({ timeout: 5000 });
}

export async function waitForText(page, { text, gone, seconds }) {
  const plain = (words) => words.trim().replace(/\s+/g, ' ').toLowerCase();
  if (test.info().timeout) test.setTimeout(test.info().timeout + seconds * 1000);
  await expect(async () => {
    const shown = plain(await textOf(page));
    if (text) expect(shown).toContain(plain(text));
    if (gone) expect(shown).not.toContain(plain(gone));
  }).toPass({ timeout: seconds * 1000 });
}

// The visible text of a page or an element, with that of its fields, shadow roots and frames.
export async function textOf(where) {
  const root = where.mainFrame ? where.locator(':root') : where;
  let text = await root.evaluate(function read(element) {
    const { display, visibility } = getComputedStyle(element);
    if (display !== 'contents' && !element.checkVisibility()) return '';
    const shown = (words) => (visibility === 'visible' ? words : '');
    if (element.matches('select')) return shown(` ${[...element.selectedOptions].map((option) => option.label).join(', ')} `);
    if (element.matches('input, textarea')) return shown(/^(password|checkbox|radio|file)$/.test(element.type) ? ' ' : ` ${element.value} `);
    const assigned = element.assignedNodes?.() ?? [];
    const children = assigned.length ? assigned : [...(element.shadowRoot ?? element).childNodes];
    const ownText = !element.matches('iframe, details:not([open])');
    const inner = children.map((child) => (child.nodeType === 1 ? read(child) : child.nodeType === 3 && ownText ? shown(child.data) : '')).join('');
    return /^(inline|contents)$/.test(display) && !element.matches('br') ? inner : ` ${inner} `;
  });
  for (const frame of await root.locator(':scope:is(iframe, frame), iframe, frame').visible().all()) text += ` ${await textOf(frame.contentFrame().locator(':root'))}`;
  return text.replace(/[\u200b\u00ad]/g, '').replace(/\s+/g, ' ').trim();
}

// Looks in every frame, and prefers a match in a modal dialog to those behind it.
export function find(locator, frame = locator.page().frameLocator()) {
  return frame.locator(prefer(locator.page().locator(':modal, [aria-modal=true]').locator(locator), locator));
}

// A row, card or other container that has this name, or holds something that has it.
export function byItem(page, role, name) {
  const holders = page.getByRole(role).filter({ has: byText(page, name).or(page.getByLabel(whole(name))).or(page.getByAltText(whole(name))) });
  return prefer(page.getByRole(role, { name: whole(name) }), holders.filter({ hasNot: holders }));
}

// A checkbox or radio, which its label may stand in for.
export function byBox(page, role, name) {
  return prefer(page.getByRole(role, { name: whole(name) }), page.getByRole(role, { name: whole(name), includeHidden: true }));
}

// The control with this name or, failing that, whatever has this text.
export function byWords(page, name) {
  return prefer(byControl(page, name), prefer(byText(page, name), byName(page, name)));
}

export function byName(page, name) {
  return byControl(page, name).or(page.getByLabel(whole(name))).or(page.getByAltText(whole(name))).or(page.getByTitle(whole(name))).visible();
}

export function byControl(page, name) {
  const roles = 'button checkbox combobox link listbox menuitem option radio searchbox slider spinbutton switch tab textbox treeitem';
  return roles.split(' ').reduce((found, role) => found.or(page.getByRole(role, { name: whole(name) })), page.getByPlaceholder(whole(name))).visible();
}

// What shows a text, alone or beside other elements, or else the control that the text is in.
export function byText(page, name) {
  const control = 'ancestor-or-self::*[position() <= 4][self::a[@href] or self::button or self::label or @role="button" or @role="option"][1]';
  const holders = name instanceof RegExp ? page.getByText(name) : page.getByText(whole(name)).or(page.locator(`text=${JSON.stringify(name)}`));
  return holders.visible().locator(`xpath=${control} | self::*[not(${control})]`);
}

// The first locator's matches or, while it has none, the second's.
export function prefer(first, second) {
  return first.or(first.page().locator(':scope', { hasNot: first }).locator(second));
}

// Matches all of a name, in any letter case: "Pay" is not "Pay later".
export function whole(name) {
  if (name instanceof RegExp) return name;
  const pattern = name.trim().replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/["'`>]/g, (mark) => `\\x${mark.charCodeAt(0).toString(16)}`);
  return new RegExp(`^\\s*${pattern.replace(/\s+/g, '\\s+').replace(/…$/, '.+')}\\s*$`, 'i');
}

export function env(name, otherwise) {
  const value = process.env[name] || otherwise;
  if (!value) throw new Error(`This test needs the environment variable ${name}.`);
  return value;
}
