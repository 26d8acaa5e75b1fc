// Calls the server. The token goes only in a header, so no other site's request carries it.

/** @typedef {{id: string, url?: string, title?: string, task?: string, controlled?: boolean, prompts?: number}} SessionInfo */
/** @typedef {{id: string, session: string, task: string, created: string, status: string}} TaskInfo */

/** A request that the server did not carry out. A failed action's body is its whole reply. */
class Refusal extends Error {
  /** @param {number} status @param {{error?: Failure, page?: PageState}} body */
  constructor(status, body) {
    super(body.error?.message ?? `The server answered ${status}.`);
    this.status = status;
    this.body = body;
  }
}

/** @param {string} method @param {string} path @param {{body?: object, signal?: AbortSignal}} [options] */
async function request(method, path, { body, ...options } = {}) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem('token')}` };
  const response = await fetch(`v1/${path}`, { method, headers, body: body && JSON.stringify(body), credentials: 'omit', ...options });
  if (!response.ok) throw new Refusal(response.status, await response.json().catch(() => ({})));
  return response;
}

/** @param {string} path @returns {Promise<any>} */
async function read(path) {
  return (await request('GET', path)).json();
}

/** @param {number} ms */
function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/**
 * Hands on the latest event of each batch that arrives, until the stream ends. EventSource cannot send a header.
 * @param {string} path @param {AbortSignal} signal @param {(data: any) => void} receive
 */
async function follow(path, signal, receive) {
  const reader = (await request('GET', path, { signal })).body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let part = await reader?.read(); part && !part.done; part = await reader?.read()) {
    const lines = (rest + part.value).split('\n');
    rest = lines.pop() ?? '';
    const data = lines.findLast((line) => line.startsWith('data: '));
    if (data) receive(JSON.parse(data.slice('data: '.length)));
  }
}

/** Follows a stream, and opens it again whenever it breaks. @param {() => string} path @param {AbortSignal} signal @param {(data: any) => void} receive */
async function keepFollowing(path, signal, receive) {
  while (!signal.aborted) {
    await follow(path(), signal, receive).catch(() => {});
    await sleep(1000);
  }
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Refusal ? error.message : 'The server cannot be reached.';
}
