// @ts-check
// Requests that outlast a drop of the network.

/** No answer at all, or a proxy's word that the server is away. */
const PASSING_STATUSES = [0, 408, 502, 503, 504];
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 4000;
const FIRST_PATIENCE_MS = 15_000;

/**
 * Calls `attempt` until it succeeds, is refused for good, or `signal` aborts.
 *
 * A lost connection may also just hang, so an attempt is given up when the browser is back online,
 * or after a time. That time doubles, since a busy server may need it.
 * @template Answer
 * @param {(signal: AbortSignal) => Promise<Answer>} attempt
 * @param {{ signal: AbortSignal, onlost: (isLost: boolean) => void }} options
 * @returns {Promise<Answer>}
 */
export async function retrying(attempt, { signal, onlost }) {
  let [wait_ms, patience_ms] = [FIRST_WAIT_MS, FIRST_PATIENCE_MS];
  for (;;) {
    signal.throwIfAborted();
    const turn = new AbortController();
    const giveUp = () => turn.abort();
    const timer = setTimeout(() => {
      patience_ms *= 2;
      giveUp();
    }, patience_ms);
    signal.addEventListener("abort", giveUp, { signal: turn.signal });
    addEventListener("online", giveUp, { signal: turn.signal });
    try {
      const answer = await attempt(turn.signal);
      onlost(false);
      return answer;
    } catch (/** @type {any} */ error) {
      if (turn.signal.aborted) continue;
      // A body that breaks off is a TypeError.
      if (!(error instanceof TypeError || PASSING_STATUSES.includes(error.status))) throw error;
      onlost(true);
      await new Promise((resolve) => {
        setTimeout(resolve, wait_ms);
        turn.signal.addEventListener("abort", resolve);
      });
      wait_ms = Math.min(2 * wait_ms, LONGEST_WAIT_MS);
    } finally {
      clearTimeout(timer);
      giveUp();
    }
  }
}
