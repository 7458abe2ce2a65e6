type Sku = { sku: string };

/** What the connectors of shops and sales channels say. */
export const SHOPS = {
  'channel.storedOtherwise': (change: Sku & { channel: string; field: string; sent: string; stored: string }) =>
    `${change.channel} saved ${change.sku} with the ${change.field} ${change.stored}, not ${change.sent}.`,

  'woo.rewritesSku': ({ sku }: Sku) =>
    `WooCommerce would store the SKU ${sku} as another one, since it alters <, a % before two hexadecimal digits, ` +
    'tabs, line breaks and double spaces. Give the product a SKU without them.',
  'woo.noOwnPrice': ({ sku, type }: Sku & { type: string }) =>
    `WooCommerce saved ${sku} without its price: a ${type} product has none of its own. Send it under the SKUs of its parts.`,
  'woo.saleTooHigh': ({ sku }: Sku) =>
    `WooCommerce saved ${sku} without its sale price, which must be below the regular price.`,
  'woo.stockIsOff': ({ sku }: Sku) =>
    `WooCommerce saved ${sku} without its stock. Turn on WooCommerce > Settings > Products > Inventory > Manage stock ` +
    'and replay, or leave stock out.',
  'woo.inTrash': ({ sku, id }: Sku & { id: number }) =>
    `The SKU ${sku} belongs to product ${id}, which is in the shop's trash. Under Products > Trash, restore it or ` +
    'delete it permanently, and then replay.',
  'woo.skuHeld': ({ refusal }: { refusal: string }) =>
    `${refusal} If this lasts, add a product with this SKU by hand in the shop, and Refloat will fill it in.`,
  'woo.twins': ({ sku, ids }: Sku & { ids: string[] }) =>
    `The shop has ${ids.length} products with the SKU ${sku}: ids ${ids.join(', ')}.`,
  'woo.noParent': ({ sku, parent }: Sku & { parent: string }) =>
    `${sku} needs a variable product with the SKU ${parent}, and the shop has none.`,
  'woo.unanswered': 'The reply to the batch does not say what became of this product.',
  'woo.skusAreOff': 'The shop ignored the SKU filter. Refloat needs SKUs, which a plugin or theme has switched off.',
  'woo.plainPermalinks':
    "The shop's permalinks are set to Plain, which turns its REST API off. Choose another form under Settings > Permalinks.",
  'woo.checkAddress': "Check that url is the shop's home address, and that its permalinks are not set to Plain.",
  'woo.checkKey': 'The shop saw no key that it knows. If the key is right, try auth: query, and then auth: oauth.',

  'algolia.hidden': ({ index, fields }: { index: string; fields: string[] }) =>
    `No record of the index ${index} shows ${fields.join(' or ')}, although Refloat sent it. Algolia hides ` +
    'unretrievable attributes, so they cannot be compared. Give the key the rights settings and ' +
    `seeUnretrievableAttributes, or set hidden: [${fields.join(', ')}] to compare without them.`,
  'tiendanaranja.foreign404': ({ address }: { address: string }) =>
    `${address} answers 404, and not as TiendaNaranja does for something that it lacks.`,

  'sender.errors': ({ source, topic, problem }: { source: string; topic: string; problem: string }) =>
    `${source} is sent an error in place of each ${topic} event, so those events are being missed: ${problem}`,
  'woo.hookError': ({ id, code, message }: { id: string; code: string; message: string }) =>
    `webhook ${id} says "${message}" (${code}).`,
  'woo.hookOwner': ({ id }: { id: string }) =>
    `The user who made webhook ${id} is deleted, or may no longer see these records. Sign in to the shop as an ` +
    'administrator, add the webhook again under WooCommerce > Settings > Advanced > Webhooks with the same topic, ' +
    'address and secret, and delete the old one. This clears with its first event.',
  'woo.hookBlocked':
    "WooCommerce builds each webhook through the shop's REST API. Let /wc/v3 through the plugin that restricts it. " +
    'This clears with the next event.',
};
