// Says which elements an input would really work, so that policies can judge those.

/** @param {string} action @param {(Element | null | undefined)[]} elements */
const effectsOn = (action, elements) => [...new Set(elements)].flatMap((element) => (element ? [{ action, element: describe(element) }] : []));

/** What a click on an element works: itself, the controls around it, and what a label stands for. @param {Element} element */
function workedBy(element) {
  const around = lineage(element).toArray();
  const label = around.find((outer) => outer instanceof HTMLLabelElement);
  const controls = around.filter((outer) => CONTROL_ROLES.has(roleOf(outer)));
  const small = around.filter((outer) => boxOf(outer).height < 150);
  // Without a role, a button is a short text that listens or shows a pointer.
  const plain = controls.length ? undefined : small.find(hasListener) ?? small.findLast((outer) => getComputedStyle(outer).cursor === 'pointer');
  return [...controls, label?.control, plain, controls.length || element.childElementCount > 0 && !small.includes(element) ? undefined : element];
}

/** @param {{x: number, y: number}} point @param {Element} [judged] the element that the policies are being asked about anyway */
function pressEffects({ x, y }, judged) {
  const hit = elementAt(x, y);
  if (hit && isFrame(hit)) return { frame: refOf(hit), inner: pointInside(hit, x, y) };
  return { list: hit ? effectsOn('click', workedBy(hit).filter((element) => element !== judged)) : [] };
}

/** @param {{key: string, alt: boolean}} request */
function keyEffects({ key, alt }) {
  const focused = focusedElement();
  if (focused && isFrame(focused)) return { frame: refOf(focused) };
  const list = alt ? effectsOn('click', selectDeep(document, '[accesskey]').filter((element) => element.getAttribute('accesskey')?.toLowerCase() === key.toLowerCase()).flatMap(workedBy)) : [];
  if (!focused || (focused === document.body && !isEditable(focused)) || ['Tab', 'Escape', 'Shift', 'Control', 'Alt', 'Meta'].includes(key)) return { list };

  const enter = ['Enter', '\n', '\r'].includes(key);
  const role = roleOf(focused);
  if (enter || ((key === ' ' || key === 'Space') && !isEditable(focused))) {
    const { form } = /** @type {HTMLInputElement} */ (focused);
    const submits = enter && form instanceof HTMLFormElement && focused.matches('input,select') && role !== 'button';
    const submitter = submits ? selectDeep(/** @type {ParentNode} */ (form.getRootNode()), 'button,input').find((button) =>
      /** @type {HTMLInputElement} */ (button).form === form && ['submit', 'image'].includes(/** @type {HTMLInputElement} */ (button).type)) : undefined;
    list.push(...effectsOn('click', [...isEditable(focused) ? [] : workedBy(focused), submitter, ...referenced(focused, 'aria-activedescendant')]));
  }
  if (focused instanceof HTMLSelectElement) list.push(...effectsOn('select', [focused]));
  else if (role === 'radio' && key.startsWith('Arrow')) {
    const name = focused.getAttribute('name');
    const group = name ? selectDeep(document, 'input[type=radio]').filter((radio) => radio.getAttribute('name') === name) : allElements(focused.closest('[role=radiogroup]') ?? focused);
    list.push(...effectsOn('click', group.filter((radio) => radio !== focused && roleOf(radio) === 'radio')));
  } else if ((isEditable(focused) && !(enter && focused instanceof HTMLInputElement)) || role === 'slider' || role === 'spinbutton') list.push(...effectsOn('fill', [focused]));
  return { list, editsSecret: holdsSecret(focused) && !(enter && focused instanceof HTMLInputElement) };
}
