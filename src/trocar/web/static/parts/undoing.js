// @ts-check
// A box or a menu moves at once, before the server has answered. It must not stay so on a failure.

/**
 * Calls `onchange` with each new value. If what it returns is rejected, the control goes back to
 * the last value that held, and the error, which the page shows, names it.
 * @template {HTMLInputElement | HTMLSelectElement} Control
 * @param {Control} control
 * @param {string} label
 * @param {((value: any) => unknown) | null} [onchange]
 */
export function undoneOnFailure(control, label, onchange) {
  const property = control.type === "checkbox" ? "checked" : "value";
  const read = () => /** @type {string | boolean} */ (Reflect.get(control, property));
  let [held, underWay] = [read(), 0];
  control.onchange = async () => {
    const value = read();
    if (!underWay && property === "checked") held = !value; // the page may have ticked it since
    underWay += 1;
    let hasFailed = false;
    try {
      await onchange?.(value);
      held = value;
    } catch (/** @type {any} */ error) {
      hasFailed = true;
      if (error.isExpected) error.message = `“${label}” could not be changed. ${error.message}`;
      throw error;
    } finally {
      underWay -= 1;
      if (hasFailed && !underWay) Reflect.set(control, property, held);
    }
  };
  return control;
}
