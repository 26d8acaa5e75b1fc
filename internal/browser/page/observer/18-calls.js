// What the host may call.

/** @type {Record<string, (request: any) => unknown>} */
const CALLS = {
  look, lookAt, pending, needsTracker, locate, locatePoint, similar, find: findMatches, extract, readText,
  aim, aimAtPoint, aimThrough, aimWheel, scrollOffsets, checkPress, focus: focusForKeys, beginFill, inspect, readBack,
  announceAct, beginSelect, finishSelect, findOption, pageOptions, showsChoice,
  pressEffects, keyEffects, addMasks, secretBoxes, fillSecret, typeSecret,
  useStorage, watchDrop, takesDrop, printableText, places,
  lastingTarget, showing, pointIn, isPictorial,
  place: ({ ref }) => boxOf(elementOf(ref)),
  origin: () => self.origin,
  // A phone zooms out of a wide page. Elsewhere the visual viewport would leave out the scrollbars.
  visibleArea: () => (visualViewport && visualViewport.scale !== 1
    ? { x: visualViewport.offsetLeft, y: visualViewport.offsetTop, width: visualViewport.width, height: visualViewport.height }
    : { x: 0, y: 0, width: innerWidth, height: innerHeight }),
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
    return boxOf(element);
  },
  frameOrigin: ({ ref }) => frameOrigin(elementOf(ref)),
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
