import { RefloatError } from '../../core/errors.ts';
import { LANGUAGES, type Language } from '../../core/sentences/index.ts';
import type { Api } from './routes/common.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** Undefined unless the request asks for one. */
    language: Language | undefined;
  }
}

/** A link cannot set a header, so every address also takes `?language=`. No route sees it. */
export function readLanguage(api: Api): void {
  api.decorateRequest('language');
  api.addHook('onRequest', (request, _reply, done) => {
    const { language: asked = request.headers['refloat-language'], ...query } = request.query as Record<
      string,
      unknown
    >;
    request.query = query;
    request.language = LANGUAGES.find((language) => language === asked);
    if (request.language || asked === undefined) return done();
    done(new RefloatError('invalid_request', `The language must be ${LANGUAGES.join(' or ')}.`));
  });
}
