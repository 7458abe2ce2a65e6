/** The second half of a double click, or a held Enter, would press whatever the first press had put in its place. */
export function ignoreRepeatedPresses(): void {
  function ignore(event: Event): void {
    event.preventDefault();
    event.stopPropagation();
  }
  const isOn = ({ target }: Event, selector: string) => target instanceof Element && target.closest(selector);
  addEventListener('click', (event) => event.detail > 1 && isOn(event, 'button, a, .check') && ignore(event), true);
  addEventListener(
    'keydown',
    (event) => event.repeat && event.key === 'Enter' && !isOn(event, 'textarea') && ignore(event),
    true,
  );
}
