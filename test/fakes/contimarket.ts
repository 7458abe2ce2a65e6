import type { Answer, Seen } from '../support/http.ts';

/**
 * Contimarket as sellers describe it. Where they do not know, it does the worst: a missing number is zero, and images
 * that are sent again pile up.
 */
export function fakeContimarket() {
  const items = new Map();
  /** `refused` holds a message by code. `storesTheRest`: a 400 keeps the items that it does not name. */
  const fake = { answer, items, password: 'conti-password', refused: new Map<string, string>(), storesTheRest: false };
  const refusal = (pairs) => ({
    status: 400,
    body: pairs.map(([codigoproducto, mensaje]) => ({ codigoproducto, mensaje })),
  });

  function faultOf({ CodigoProducto, Nombre, DescripcionBreve, DescripcionCompleta, Imagen = [] }) {
    if (!Nombre || !DescripcionBreve || !DescripcionCompleta) return 'Faltan datos obligatorios';
    return Imagen.length > 3 ? 'Demasiadas imágenes' : fake.refused.get(CodigoProducto);
  }

  function importProducts(sent) {
    const bad = sent.filter(faultOf);
    for (const item of bad.length === 0 || fake.storesTheRest ? sent.filter((each) => !faultOf(each)) : []) {
      const Imagen = [...(items.get(item.CodigoProducto)?.Imagen ?? []), ...(item.Imagen ?? [])];
      items.set(item.CodigoProducto, { PrecioCatalogo: 0, PrecioContinental: 0, Stock: 0, ...item, Imagen });
    }
    return bad.length > 0 ? refusal(bad.map((item) => [item.CodigoProducto, faultOf(item)])) : { body: '"Ok"' };
  }

  function removeImages(codes: string[]) {
    const unknown = codes.filter((code) => !items.has(code));
    if (unknown.length > 0) return refusal(unknown.map((code) => [code, 'Producto inexistente']));
    for (const code of codes) items.get(code).Imagen = [];
    return { status: 202 };
  }

  function answer({ url, headers, body, text }: Seen): Answer {
    if (headers.authorization !== `Basic ${btoa(`shop@example.com:${fake.password}`)}`) return { status: 401 };
    if (body.length > 10_000_000) return { status: 413 };
    if (url.pathname === '/ImportProduct') return importProducts(JSON.parse(text));
    return url.pathname === '/ImageManager' ? removeImages(JSON.parse(text)) : { status: 404 };
  }

  return fake;
}
