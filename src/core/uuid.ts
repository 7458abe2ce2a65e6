const UUID = /^\{?([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})\}?$/i;

/** A UUID as a database gives it back, or undefined for any other text. */
export function storedUuid(text: string): string | undefined {
  return UUID.exec(text)?.slice(1).join('-').toLowerCase();
}

/** Equal for two keys if they are the same text, or the same UUID. */
export function comparableKey(key: string | undefined): string | undefined {
  return key && (storedUuid(key) ?? key);
}

/** The other ways in which senders write the UUID that a database gave. */
export function spellingsOfUuid(stored: string): string[] {
  const bare = stored.replaceAll('-', '');
  const lower = [bare, `{${stored}}`];
  return [stored.toUpperCase(), ...lower, ...lower.map((text) => text.toUpperCase())];
}
