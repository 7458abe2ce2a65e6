/** What WordPress's `wp_specialchars_decode` makes of a text. Other entities stay as they are. */
export function decodeEntities(text: string): string {
  return text
    .replace(/&(#0*39|#x0*27|apos);/g, "'")
    .replace(/&(quot|#0*34|#x0*22);/g, '"')
    .replace(/&(lt|#0*60);/g, '<')
    .replace(/&(gt|#0*62);/g, '>')
    .replace(/&(amp|#0*38|#x0*26);/g, '&');
}

/** WordPress strips a backslash each time that it saves a post, but leaves its entity alone. */
export const keepingBackslashes = (html: string) => html.replaceAll('\\', '&#092;');

/** The shop keeps a name as HTML, and would drop the `<XL>` of "Shirt <XL>". Entities in it stay entities. */
export const nameAsHtml = (name: string) => keepingBackslashes(name).replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** A name as shoppers read it. WordPress respells numbered entities, and stores emoji as such in an old database. */
export function nameAsText(html: string): string {
  const spelledOut = html.replace(/&#(x[\da-f]{1,5}|\d{1,6});/gi, (entity, number: string) => {
    const character = String.fromCodePoint(Number(`0${number}`));
    return character === '&' ? entity : character;
  });
  return decodeEntities(spelledOut);
}
