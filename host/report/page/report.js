// Shows the run that the file holds.
{
  /** @type {{view: View, pictures: Record<string, string | null>}} */
  const { view, pictures } = JSON.parse(document.getElementById('data')?.textContent ?? '');
  const run = runView(async (name) => (pictures[name] ? `data:image/jpeg;base64,${pictures[name]}` : undefined));
  run.update(view, { title: 'A run', word: 'Not finished', tone: '' });
  document.body.append(el('main', '', run.element));
}
