/**
 * A control that is disabled or removed drops the focus to the body, and a keyboard then starts again from the top.
 * This gives it to the nearest part of the page around the control, and back once the control is enabled again. It never goes to
 * another control, where a second Enter could approve what nobody has read.
 */
export function keepFocus(): void {
  /** The control, then all that is around it. */
  let trail: HTMLElement[] = [];
  let standIn: HTMLElement | undefined;

  addEventListener('focusin', (event) => {
    if (event.target !== standIn) trail = event.composedPath().filter((node) => node instanceof HTMLElement);
  });
  addEventListener('pointerdown', (event) => {
    // A press on the control that has the focus brings no `focusin`.
    if (!trail[0] || !event.composedPath().includes(trail[0])) trail = [];
  });

  new MutationObserver(() => {
    const [control, ...around] = trail;
    if (!control) return;
    if (isUsable(control)) {
      if (document.activeElement === standIn) control.focus({ preventScroll: true });
      return;
    }
    standIn = around.find((element) => isUsable(element) && !element.matches('fieldset, label'));
    if (!standIn || standIn === document.activeElement) return;
    if (!standIn.hasAttribute('tabindex')) standIn.tabIndex = -1;
    standIn.focus({ preventScroll: true });
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ['disabled'] });
}

function isUsable(element: HTMLElement): boolean {
  return element.isConnected && !element.matches(':disabled');
}
