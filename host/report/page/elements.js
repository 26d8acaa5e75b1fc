// Builds elements. Text only ever enters the page as text.

/** @typedef {Node | string | false | 0 | null | undefined} Child */

/** Spells out the characters that would reorder the text around them. @param {string} text */
function plain(text) {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

/** Replaces what an element holds. @template {Element} E @param {E} element @param {Child[]} children */
function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [typeof child === 'string' ? plain(child) : child] : [])));
  return element;
}

/** @template {keyof HTMLElementTagNameMap} Tag @param {Tag} tag @param {string} className @param {Child[]} children */
function el(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  return fill(element, ...children);
}

/** @param {string} className @param {() => unknown} act @param {Child[]} children */
function button(className, act, ...children) {
  return Object.assign(el('button', className, ...children), { type: 'button', onclick: act });
}

/** Rebuilds an element only when what it shows has changed, which keeps the focus and any selected text. @param {HTMLElement} element */
function redrawer(element) {
  let drawn = '';
  return (/** @type {unknown} */ state, /** @type {() => Child[]} */ draw) => {
    const now = JSON.stringify(state);
    if (now !== drawn) fill(element, ...draw());
    drawn = now;
  };
}

/** @param {number} ms */
function duration(ms) {
  if (ms < 1000) return `${ms} ms`;
  return ms < 60000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(ms / 60000)} min ${Math.floor(ms / 1000) % 60} s`;
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {Failure} failure */
function failureNote(failure) {
  return el('div', 'note bad', el('p', '', el('code', '', failure.type), ' ', failure.message), failure.fix && el('p', 'quiet', failure.fix));
}

/** A block of lines that the keyboard can scroll. @param {Child[]} lines */
function listing(...lines) {
  return Object.assign(el('pre', 'listing', ...lines), { tabIndex: 0 });
}

/** The bar above a picture, which names its page. @param {{title?: string, url?: string}} page */
function pageName({ title, url }) {
  return el('div', 'page-name', title && el('strong', '', title), el('span', '', url));
}
