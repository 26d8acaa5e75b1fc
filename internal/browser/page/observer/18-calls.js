// What the host may call.

/**
 * The host's places, like the mouse's and a picture's, start at the corner of what is shown. On a
 * phone that can be a part of the viewport in which the DOM measures.
 * @param {{x: number, y: number, width?: number, height?: number}} place
 */
const toShown = (place) => ({ ...place, width: place.width, height: place.height, x: place.x - (visualViewport?.offsetLeft ?? 0), y: place.y - (visualViewport?.offsetTop ?? 0) });

/** @param {(request: any) => {x: number, y: number}} call */
const givingPlace = (call) => (/** @type {unknown} */ request) => toShown(call(request));

/** @param {(point: {x: number, y: number}) => unknown} call */
const takingPoint = (call) => (/** @type {{x: number, y: number}} */ { x, y }) => call({ x: x + (visualViewport?.offsetLeft ?? 0), y: y + (visualViewport?.offsetTop ?? 0) });

/** @type {Record<string, (request: any) => unknown>} */
const CALLS = {
  look, lookAt, pending, needsTracker, locate, similar, find: findMatches, extract, readText,
  aimAtPoint, checkPress, focus: focusForKeys, inspect, readBack,
  announceAct, beginSelect, finishSelect, findOption, pageOptions, showsChoice,
  keyEffects, addMasks, fillSecret, typeSecret,
  useStorage, watchDrop, takesDrop, printableText,
  lastingTarget, showing, isPictorial,
  locatePoint: takingPoint(locatePoint), scrollOffsets: takingPoint(scrollOffsets), pressEffects: takingPoint(pressEffects),
  aim: givingPlace(aim), aimThrough: givingPlace(aimThrough), aimWheel: givingPlace(aimWheel), beginFill: givingPlace(beginFill), pointIn: givingPlace(pointIn),
  place: givingPlace(({ ref }) => boxOf(elementOf(ref))),
  places: (request) => Object.fromEntries(Object.entries(places(request)).map(([ref, box]) => [ref, toShown(box)])),
  secretBoxes: () => secretBoxes().map(toShown),
  origin: () => self.origin,
  // Elsewhere the visual viewport would leave out the scrollbars.
  visibleArea: ({ phone }) => (visualViewport && (phone || visualViewport.scale !== 1)
    ? { width: visualViewport.width, height: visualViewport.height }
    : { width: innerWidth, height: innerHeight }),
  address: () => location.href,
  describe: ({ ref }) => describe(elementOf(ref)),
  focused: () => {
    const element = focusedElement();
    return element && element !== document.body ? describe(element) : null;
  },
  frames: () => selectDeep(document, 'iframe,frame').filter((frame) => isVisible(frame) && frame.clientWidth > 1).map(refOf),
  box: ({ ref }) => {
    const element = elementOf(ref);
    if (!isVisible(element)) reach(element);
    element.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
    return toShown(boxOf(element));
  },
  frameOrigin: ({ ref }) => {
    const { left, top, scale } = frameOrigin(elementOf(ref));
    const { x, y } = toShown({ x: left, y: top });
    return { left: x, top: y, scale };
  },
  learn: (found) => { if (learn(found)) heldWalk = null; },
  gatherHosts: () => {
    unprobed = [];
    wantProbeOfHosts();
    return unprobed.length;
  },
};

/** Calls that return a handle to a node, where the others return data. @type {Record<string, (request: any) => unknown>} */
const NODE_CALLS = { fileInput, element: ({ ref }) => (ref ? elementOf(ref) : document), unprobed: () => unprobed };

const observer = {
  /**
   * @param {string} name @param {string} request JSON @param {number} firstFreeRef
   * @param {number} lostFrom if not 0, the first free ref of a call whose answer the host did not get
   * @returns {string} JSON
   */
  call(name, request, firstFreeRef, lostFrom) {
    if (lostFrom) revokeRefs(lostFrom);
    if (name !== 'look' && name !== 'lookAt' && name !== 'learn') heldWalk = null;
    nextRef = firstFreeRef;
    labelIndex.clear();
    try {
      if (name === 'locate' || name === 'extract') refuseGuessing(request);
      const value = CALLS[name](JSON.parse(request));
      return JSON.stringify({ value, nextRef });
    } catch (error) {
      if (error instanceof Failure) return JSON.stringify({ error: error.typed, nextRef });
      throw error;
    }
  },
  /** @param {string} name @param {string} request JSON */
  node(name, request) {
    try {
      return NODE_CALLS[name](JSON.parse(request));
    } catch (error) {
      if (error instanceof Failure) return JSON.stringify({ error: error.typed });
      throw error;
    }
  },
  /** @param {ShadowRoot[]} roots */
  adopt(...roots) {
    for (const root of roots) closedRoots.set(root.host, root);
    heldWalk = null;
  },
};
