// Notices what changes, so that waits end on events and a large page need not be captured whole.

const MAX_TOUCHED = 200;
/** Elements that changed since the last outline. @type {Set<Element>} */
const touched = new Set();
/** @type {Set<() => void>} */
const sleepers = new Set();
let changeCount = 0;
let removedAny = false;

/** @param {Node | null} node */
function touch(node) {
  const element = node instanceof Element ? node : node && flatParent(node);
  if (element && touched.size < MAX_TOUCHED) touched.add(element);
}

function stir() {
  changeCount++;
  for (const wake of sleepers) wake();
}

const observer = new MutationObserver((records) => {
  for (const { target, addedNodes, removedNodes } of records) {
    if (touched.size >= MAX_TOUCHED) break;
    if (removedNodes.length) removedAny = true;
    if (addedNodes.length) addedNodes.forEach(touch);
    else touch(target);
  }
  stir();
});

/** @param {Document | ShadowRoot} root */
function watch(root) {
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  for (const type of ["input", "scroll", "toggle", "transitionend", "animationend"]) root.addEventListener(type, stir, true);
}

/** Resolves at the first change after `since`, or when the time is up. @param {{since: number, ms: number}} args */
function nextChange({ since, ms }) {
  return new Promise((resolve) => {
    if (changeCount !== since) return resolve(changeCount);
    const wake = () => {
      clearTimeout(timer);
      sleepers.delete(wake);
      resolve(changeCount);
    };
    const timer = setTimeout(wake, ms);
    sleepers.add(wake);
  });
}

/** @param {Promise<unknown>} event @param {number} ms */
const atMost = (event, ms) => Promise.race([event, new Promise((resolve) => setTimeout(resolve, ms))]);

/** Frames that are out of sight get no animation frames, hence the limit. @param {{count: number}} args */
async function nextFrames({ count }) {
  for (let i = 0; i < count; i++) await atMost(new Promise(requestAnimationFrame), 50);
}

const MOVING = /opacity|visibility|transform|translate|scale|height|width|top|left|right|bottom|margin|clip/i;

/** Running animations that will end, and that move or reveal something. */
function movements() {
  return allRoots()
    .flatMap((root) => root.getAnimations())
    .filter(({ playState, effect }) => {
      if (playState !== "running" || !(effect instanceof KeyframeEffect) || effect.pseudoElement) return false;
      if (!Number.isFinite(effect.getComputedTiming().endTime)) return false;
      return effect.getKeyframes().some((frame) => Object.keys(frame).some((property) => MOVING.test(property)));
    });
}

/**
 * Lets the tasks that an input queued run, and what it set fading or sliding arrive.
 * @param {{ms: number}} args
 */
async function quiesce({ ms }) {
  await scheduler.postTask(() => {});
  const ending = movements().filter(({ effect, currentTime }) => Number(effect?.getComputedTiming().endTime) - Number(currentTime) <= ms);
  const showing = ending.filter(({ effect }) => /** @type {KeyframeEffect} */ (effect).target?.textContent);
  if (showing.length) await atMost(Promise.allSettled(showing.map(({ finished }) => finished)), ms);
}
