import { say, type Text } from '../../core/sentences/index.ts';
import type { Engine } from '../../engine/model.ts';

/** A document's title, which says what installation it is about. */
export function titled({ name }: Pick<Engine, 'name'>, title: Text): Text {
  return name === undefined ? title : say('verdict.ofName', { name, title });
}
