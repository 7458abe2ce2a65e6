import { type Worded, worded } from '../core/sentences/index.ts';

type Listener<Value> = Value extends (...args: infer Args) => void ? (...args: Worded<Args>) => void : Value;

/** Options whose `onProgress` hears English. */
export type Listening<Options> = Options extends { onProgress?: unknown }
  ? { [Name in keyof Options]: Name extends 'onProgress' ? Listener<Options[Name]> : Options[Name] }
  : Options;

type Answer<Value> = Value extends Promise<infer Result> ? Promise<Worded<Result>> : Worded<Value>;

type Member<Value> = Value extends (...args: infer Args) => infer Result
  ? (...args: { [At in keyof Args]: Listening<Args[At]> }) => Answer<Result>
  : Value extends ReadonlyMap<infer Name, infer Part>
    ? ReadonlyMap<Name, InEnglish<Part>>
    : Value;

/** A part whose methods answer with strings where its own answer with sentences. */
export type InEnglish<Part> = { [Name in keyof Part]: Member<Part[Name]> };

function listening(argument: unknown): unknown {
  const { onProgress } = (argument ?? {}) as { onProgress?: (...news: unknown[]) => void };
  if (!onProgress) return argument;
  return { ...(argument as object), onProgress: (...news: unknown[]) => onProgress(...worded(news)) };
}

/** How the library shows one of its parts to a program. */
export function inEnglish<Part extends object>(part: Part): InEnglish<Part> {
  const get = (_: Part, name: string | symbol): unknown => {
    const member: unknown = Reflect.get(part, name);
    if (member instanceof Map) return new Map(member.entries().map(([key, inner]) => [key, inEnglish(inner)]));
    if (typeof member !== 'function') return member;
    return (...args: unknown[]) => {
      const answer: unknown = member.apply(part, args.map(listening));
      return answer instanceof Promise ? answer.then(worded) : worded(answer);
    };
  };
  return new Proxy(part, { get }) as InEnglish<Part>;
}
