// The console shows this too, so it imports nothing.

/** How much of a long line is shown on each side of the fault. */
const AROUND = 50;

/** The line of an expression that is at fault, cut where `position` ends. */
export function lineAt(expression: string, position: number): { number: number; before: string; after: string } {
  const lines = expression.slice(0, position).split('\n');
  const before = lines.at(-1) ?? '';
  const [after = ''] = expression.slice(position).split('\n');
  return {
    number: lines.length,
    before: before.length > AROUND ? `…${before.slice(-AROUND)}` : before,
    after: after.length > AROUND ? `${after.slice(0, AROUND)}…` : after,
  };
}
